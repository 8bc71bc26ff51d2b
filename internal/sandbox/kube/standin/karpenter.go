package standin

import (
	"encoding/json"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// NodeClaimPrefix is where etcd holds Karpenter's NodeClaims, as JSON. The stand-in only lists them.
const NodeClaimPrefix = "/registry/karpenter.sh/nodeclaims/"

// listNodeClaims answers as a cluster without Karpenter if there are none.
func listNodeClaims(w http.ResponseWriter, r *http.Request, store engine.Store) error {
	pairs, _, err := store.List(r.Context(), NodeClaimPrefix)
	if err != nil {
		return err
	}
	if len(pairs) == 0 {
		return apierrors.NewNotFound(schema.GroupResource{Group: "karpenter.sh", Resource: "nodeclaims"}, "")
	}
	var list struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
	}
	list.APIVersion, list.Kind = "karpenter.sh/v1", "NodeClaimList"
	for _, pair := range pairs {
		list.Items = append(list.Items, pair.Value)
	}
	writeJSON(w, http.StatusOK, list)
	return nil
}
