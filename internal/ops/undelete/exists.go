package undelete

import (
	"reflect"
	"strings"

	"github.com/lifeboat/lifeboat/internal/etcddata/object"
)

// accountFields are what a ServiceAccount can have besides labels and annotations.
var accountFields = []string{"imagePullSecrets", "automountServiceAccountToken"}

// setExists is for an item whose name is taken. The object stays as it is,
// except that one which lifeboat or the cluster left unfinished is completed.
func (i *Item) setExists() {
	i.Outcome = Exists
	i.Reason = ""
	if i.stored == nil {
		return
	}
	_, i.awaitsOwner = i.live.GetAnnotations()[ownerAnnotation]
	switch {
	case i.awaitsOwner:
		i.set(Update, "an earlier run created it, and has yet to give it its owner")
	case i.Resource == object.ServiceAccounts && i.Name == "default" && i.replaced() && isBlank(i.live) && !isBlank(i.manifest):
		i.set(Update, "the cluster made a blank one, which gets the old settings")
		i.edit = i.fillAccount
	case i.Resource == object.Claims && volumeOf(i.stored) != "" && volumeOf(i.live) != volumeOf(i.stored):
		i.note("it was made again on another volume, and the old data was on PersistentVolume " + volumeOf(i.stored))
		i.differs = true
	case i.Resource == object.Secrets || i.Resource == object.ConfigMaps:
		i.differs = i.replaced() && !sameData(i.stored, i.live)
		if i.differs {
			i.note("it was made again with other data")
		}
	}
}

// replaced reports whether the live object is another than the stored one.
func (i *Item) replaced() bool { return i.stored.GetUID() != i.live.GetUID() }

// setDeleting is for an item whose name is taken by an object that is being deleted.
func (i *Item) setDeleting() {
	reason := "still being deleted"
	if finalizers := i.live.GetFinalizers(); len(finalizers) > 0 {
		reason += ", and held by " + strings.Join(finalizers, ", ")
	}
	i.set(Failed, reason+"; run this again when it is gone")
}

// loses records that an object fails even if it is created.
func (i *Item) loses(reason string) {
	i.dataLost = true
	i.note(reason)
	if !i.pending() {
		i.Outcome = Failed
	}
}

func sameData(a, b *object.Object) bool {
	if a.Object["type"] == object.TokenType {
		return true // The cluster fills in a new token.
	}
	return reflect.DeepEqual(a.Object["data"], b.Object["data"]) && reflect.DeepEqual(a.Object["binaryData"], b.Object["binaryData"])
}

// isBlank reports whether a ServiceAccount is as the cluster makes one in each new namespace.
func isBlank(account *object.Object) bool {
	for _, name := range accountFields {
		if account.Object[name] != nil {
			return false
		}
	}
	return len(account.GetAnnotations())+len(account.GetLabels()) == 0
}

func (i *Item) fillAccount(live *object.Object) bool {
	if !isBlank(live) {
		return false
	}
	live.SetAnnotations(i.manifest.GetAnnotations())
	live.SetLabels(i.manifest.GetLabels())
	for _, name := range accountFields {
		if value, ok := i.manifest.Object[name]; ok {
			live.Object[name] = value
		}
	}
	return true
}

func annotate(o *object.Object, name, value string) {
	annotations := o.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[name] = value
	o.SetAnnotations(annotations)
}
