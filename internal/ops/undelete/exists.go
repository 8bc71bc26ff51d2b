package undelete

import (
	"context"
	"reflect"
	"strings"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/kube/overwrite"
)

// accountFields are what a ServiceAccount can have besides labels and annotations.
var accountFields = []string{"imagePullSecrets", "automountServiceAccountToken"}

const fieldManager = overwrite.Self

// setExists is for an item whose name is taken. The object stays as it is,
// except that one which lifeboat or the cluster left unfinished is completed.
// The item fails if something else made the object, and the old data is not known to be in it.
func (i *Item) setExists() {
	if i.stored == nil && !cameBack(i.live) {
		i.set(Failed, "it was made again, perhaps with other data, and the old one is encrypted at rest")
		return
	}
	i.Outcome = Exists
	i.Reason = ""
	if i.stored == nil {
		return
	}
	_, i.awaitsOwner = i.live.GetAnnotations()[ownerAnnotation]
	i.halfMade = i.unfinished(i.live)
	switch {
	case i.awaitsOwner:
		i.set(Update, "an earlier run created it, and has yet to give it its owner")
	case i.halfMade:
		i.set(Update, "an earlier run created it, and has yet to give it its field managers")
	case i.Resource == object.ServiceAccounts && i.Name == "default" && i.replaced() && isBlank(i.live) && !isBlank(i.manifest):
		i.set(Update, "the cluster made a blank one, which gets the old settings")
		i.edit = i.fillAccount
	case !i.replaced() || i.routine != "":
	case lacksData(i.Resource, i.live, i.stored):
		i.setDiffers()
	case !object.HoldsData(i.Resource) && !cameBack(i.live) && len(i.owners) == 0 && len(differences(i.manifest.Object, i.live.Object)) > 0:
		i.setDiffers()
	}
}

func (i *Item) setDiffers() {
	i.differs = true
	switch {
	case cameBack(i.live):
		i.note("an earlier run created it, and it now has other data")
	case i.Resource == object.Claims:
		i.set(Failed, "it was made again on another volume, and the old data was on PersistentVolume "+volumeOf(i.stored))
	default:
		paths := differences(i.manifest.Object, i.live.Object)
		i.set(Failed, "it was made again with other data, in "+strings.Join(paths[:min(len(paths), 5)], ", "))
	}
}

// cameBack reports whether lifeboat created a live object. Controllers may have changed it since.
func cameBack(live *object.Object) bool {
	_, marked := live.GetAnnotations()[cameBackAnnotation]
	return marked
}

// replaced reports whether the live object is another than the stored one.
func (i *Item) replaced() bool { return i.stored.GetUID() != i.live.GetUID() }

// setDeleting is for an item whose name is taken by an object that is being deleted, and that cannot be called off.
func (p *Plan) setDeleting(ctx context.Context, item *Item) error {
	live, err := p.live.get(ctx, item.apiVersion, item.ID())
	reason := "still being deleted"
	if live != nil && len(live.GetFinalizers()) > 0 {
		reason += ", and held by " + strings.Join(live.GetFinalizers(), ", ")
	}
	item.set(Failed, reason+"; run this again when it is gone, but first delete it with --cascade=orphan, or its dependents go with it")
	if isFatal(err) {
		return explainAPI(ctx, err)
	}
	return nil
}

// loses records that an object fails even if it is created.
func (i *Item) loses(reason string) {
	i.dataLost = true
	i.note(reason)
	if !i.pending() {
		i.Outcome = Failed
	}
}

// lacksData reports whether a Secret, a ConfigMap or a claim is without data that another version of it has.
func lacksData(resource string, o, other *object.Object) bool {
	switch {
	case resource == object.Claims:
		return volumeOf(other) != "" && volumeOf(o) != volumeOf(other)
	case resource != object.Secrets && resource != object.ConfigMaps:
		return false
	case other.Object["type"] == object.TokenType:
		return false // The cluster fills in a new token.
	}
	for _, field := range []string{"data", "binaryData"} {
		for name, value := range object.Child(other.Object, field) {
			if !reflect.DeepEqual(value, object.Child(o.Object, field)[name]) {
				return true
			}
		}
	}
	return false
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
