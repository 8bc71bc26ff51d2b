package applications

import (
	"encoding/json"

	coordinationv1 "k8s.io/api/coordination/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// companions are the objects that belong to Nodes.
type companions struct {
	CSINodes, Leases []standin.Object
	NodeClaims       []map[string]any
}

func (w *world) addCompanions(node string) {
	csiNode := &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: node}}
	csiNode.Spec.Drivers = []storagev1.CSINodeDriver{{Name: "ebs.csi.aws.com", NodeID: node}}
	w.Must(standin.CSINodes.Put(w.T.Context(), w.store(), csiNode))

	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-node-lease", Name: node}}
	lease.Spec.HolderIdentity = &node
	w.Must(standin.Leases.Put(w.T.Context(), w.store(), lease))

	const claim = `{"apiVersion":"karpenter.sh/v1","kind":"NodeClaim","metadata":{"name":%q,"uid":%[1]q},"status":{"nodeName":%q}}`
	w.putJSON(standin.NodeClaimPrefix+"default-"+node, claim, "default-"+node, node)
}

// companions returns what etcd holds, without the revisions, which a rebuild changes.
func (w *world) companions() companions {
	list := func(kind standin.Kind) []standin.Object {
		objects, _, err := kind.List(w.T.Context(), w.store(), "")
		w.Must(err)
		for _, o := range objects {
			o.SetResourceVersion("")
		}
		return objects
	}
	found := companions{CSINodes: list(standin.CSINodes), Leases: list(standin.Leases)}
	pairs, _, err := w.store().List(w.T.Context(), standin.NodeClaimPrefix)
	w.Must(err)
	for _, pair := range pairs {
		var claim map[string]any
		w.Must(json.Unmarshal(pair.Value, &claim))
		found.NodeClaims = append(found.NodeClaims, claim)
	}
	return found
}
