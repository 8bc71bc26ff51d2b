package undelete_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
)

const rbac = "rbac.authorization.k8s.io/v1 "

func (w *world) addDefinition() string {
	return w.add("apiextensions.k8s.io/v1 CustomResourceDefinition dbs.example.com",
		"spec: {group: example.com, scope: Namespaced, names: {kind: Db, plural: dbs}, versions: [{name: v1, served: true, storage: true}]}")
}

func (w *world) addBinding(name, role string) string {
	return w.add(rbac+"ClusterRoleBinding "+name,
		"roleRef: {kind: ClusterRole, name: "+role+"}, subjects: [{kind: ServiceAccount, namespace: shop, name: robot}]")
}

func (w *world) isOwnedBy(key, owner string) {
	w.t.Helper()
	o := w.get(key)
	if references := o.GetOwnerReferences(); len(references) != 1 || references[0].UID != w.get(owner).GetUID() || len(o.GetAnnotations()) > 1 {
		w.t.Errorf("%s has the owners %v and annotations %v; want %s", key, references, o.GetAnnotations(), w.get(owner).GetUID())
	}
}

func TestOrderOwnersAndWhatIsOutside(t *testing.T) {
	w := newWorld(t)
	definition := w.addDefinition()
	db := w.add("example.com/v1 Db shop/pg", "")
	password := w.add("v1 Secret shop/password", "", db)
	proxy := w.add("apps/v1 Deployment shop/proxy", "", db)
	settings := w.add("v1 ConfigMap shop/settings", "", proxy)
	w.add("v1 ResourceQuota shop/quota", "")
	w.add("v1 ServiceAccount shop/robot", "")
	w.add("v1 Service shop/check", "")
	role := w.add(rbac+"ClusterRole reader", "")
	unrelated := w.add(rbac+"ClusterRole unrelated", "")
	binding := w.addBinding("reads", "reader")
	w.addBinding("survives", "absent")
	webhook := w.add("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration hook",
		"webhooks: [{sideEffects: None, clientConfig: {service: {namespace: shop, name: check}}}]")
	w.remove(w.addBinding("revoked", "reader"))
	w.anHourPasses()
	w.beginDeleting(definition)
	w.remove(db, definition, binding)
	w.deleteShop()
	w.remove(role, unrelated, webhook)

	w.run(w.request(w.snapshot(0), ""), "shop=created dbs.example.com=created robot=created password=created reader=created "+
		"reads=created revoked=skipped check=created proxy=created settings=created pg=created quota=created hook=created")
	const want = "shop dbs.example.com robot password reader reads check proxy settings pg password proxy quota hook"
	if got := strings.Join(w.written, " "); got != want {
		t.Errorf("wrote %s\nwant  %s", got, want)
	}
	w.isOwnedBy(password, db)
	w.isOwnedBy(proxy, db)
	w.isOwnedBy(settings, proxy)
}

func TestAKindWhoseDefinitionIsGoneCanBeNamed(t *testing.T) {
	w := newWorld(t)
	definition := w.addDefinition()
	w.remove(w.add("example.com/v1 Db shop/pg", ""), definition)
	w.run(w.request(w.snapshot(0), "db/pg"), "dbs.example.com=created pg=created")
}

func TestALaterRunFinishesOwnership(t *testing.T) {
	w := newWorld(t)
	w.addDefinition()
	db := w.add("example.com/v1 Db shop/pg", "")
	password := w.add("v1 Secret shop/password", "", db)
	w.deleteShop()
	set := w.snapshot(0)
	refused := "Secret"
	w.refuse = func(o *object.Object) int {
		if o.GetKind() == refused {
			return http.StatusUnprocessableEntity
		}
		return 0
	}
	w.says(w.run(w.request(set, ""), "shop=created password=failed pg=failed"), "pg: held back, because Secret shop/password")
	refused = "Db"
	w.run(w.request(set, ""), "shop=exists password=created pg=failed")
	refused = ""
	w.run(w.request(set, ""), "shop=exists password=updated pg=created")
	w.isOwnedBy(password, db)
}

func TestOwnersThatStayGoneOrOwnEachOther(t *testing.T) {
	w := newWorld(t)
	a := w.add("v1 ConfigMap shop/a", "")
	b := w.add("v1 ConfigMap shop/b", "", a)
	w.edit(a, func(o *object.Object) {
		o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(w.get(b), o.GroupVersionKind())})
	})
	orphan := w.add("v1 Secret shop/orphan", "", a)
	w.deleteShop()
	set := w.snapshot(0)
	w.says(w.run(w.request(set, "secrets"), "shop=created orphan=created"), "its owner ConfigMap a is gone")
	if references := w.get(orphan).GetOwnerReferences(); len(references) > 0 {
		t.Errorf("the garbage collector would follow %v", references)
	}
	w.run(w.request(set, "cm"), "shop=exists orphan=exists b=created a=created")
	w.isOwnedBy(a, b)
	w.isOwnedBy(b, a)
}

func TestVolumes(t *testing.T) {
	w := newWorld(t)
	bind := func(name, policy string) (volume string) {
		claim := w.add("v1 PersistentVolumeClaim shop/data-db-"+name, "spec: {volumeName: "+name+"}")
		return w.add("v1 PersistentVolume "+name, fmt.Sprintf(
			"spec: {persistentVolumeReclaimPolicy: %s, claimRef: {namespace: shop, name: data-db-%s, uid: %s}}", policy, name, w.get(claim).GetUID()))
	}
	released := bind("released", "Retain")
	removed := bind("removed", "Retain")
	destroyed := bind("destroyed", "Delete")
	taken := bind("taken", "Retain")
	w.deleteShop()
	w.remove(removed, destroyed)
	w.edit(taken, func(o *object.Object) { object.Child(o.Object, "spec", "claimRef")["name"] = "other" })
	set := w.snapshot(0)

	plan := w.run(w.request(set, ""),
		"shop=created destroyed=failed released=updated removed=created data-db-destroyed=failed data-db-released=created data-db-removed=created data-db-taken=failed")
	w.says(plan, "PersistentVolume destroyed is gone", "PersistentVolume taken now belongs to another claim")
	for _, volume := range []string{released, removed} {
		w.has(volume, "spec.claimRef.uid", "")
		w.has(volume, "spec.claimRef.namespace", "shop")
	}
	w.has("/registry/persistentvolumeclaims/shop/data-db-destroyed", "spec.volumeName", "destroyed")

	// Once it is bound again, the volume is left alone.
	uid := string(w.get("/registry/persistentvolumeclaims/shop/data-db-released").GetUID())
	w.edit(released, func(o *object.Object) { object.Child(o.Object, "spec", "claimRef")["uid"] = uid })
	w.run(w.request(set, "pvc data-db-released"), "data-db-released=exists")
	w.has(released, "spec.claimRef.uid", uid)
}

func TestAStatefulSetWaitsForItsClaims(t *testing.T) {
	w := newWorld(t)
	claim := w.add("v1 PersistentVolumeClaim shop/data-db-0", "spec: {volumeName: disk}")
	w.add("v1 PersistentVolume disk", "spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: data-db-0, uid: old}}")
	w.remove(w.add("apps/v1 StatefulSet shop/db", "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}"))
	w.beginDeleting(claim)
	w.says(w.run(w.request(w.snapshot(0), ""), "data-db-0=failed db=failed"), "db: held back", "kubectl patch pv disk")
}

func TestEndpointsThatWereMadeByHandComeBackWithTheirService(t *testing.T) {
	w := newWorld(t)
	w.remove(w.add("v1 Service shop/ext-db", ""), w.add("v1 Endpoints shop/ext-db", ""))
	w.remove(w.add("v1 Service shop/named", ""), w.add("v1 Endpoints shop/named", ""))
	w.remove(w.add("v1 Service shop/web", "spec: {selector: {app: web}}"), w.add("v1 Endpoints shop/web", ""))
	set := w.snapshot(0)
	w.run(w.request(set, "svc named"), "named=created named=created")
	w.run(w.request(set, ""), "ext-db=created named=exists web=created ext-db=created named=exists web=skipped")
}

func TestAWebhookIsHeldBackWhileItsNamespaceIsNotWhole(t *testing.T) {
	w := newWorld(t)
	w.add("v1 Service shop/check", "")
	w.add("apps/v1 Deployment shop/backend", "")
	w.add("v1 ResourceQuota shop/quota", "")
	webhook := w.add("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration hook",
		"webhooks: [{sideEffects: None, clientConfig: {service: {namespace: shop, name: check}}}]")
	w.deleteShop()
	w.remove(webhook)
	set := w.snapshot(0)
	refused := "Deployment"
	w.refuse = func(o *object.Object) int {
		if o.GetKind() == refused {
			return http.StatusUnprocessableEntity
		}
		return 0
	}
	plan := w.run(w.request(set, ""), "shop=created check=created backend=failed quota=created hook=failed")
	w.says(plan, "hook: held back, because Deployment shop/backend")
	refused = ""
	w.run(w.request(set, ""), "shop=exists check=exists backend=created quota=exists hook=created")
}

func TestAJobThatIsHeldBackKeepsNoWebhookOut(t *testing.T) {
	w := newWorld(t)
	w.add("v1 Service shop/check", "")
	w.add("batch/v1 Job shop/migrate", "")
	webhook := w.add("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration hook",
		"webhooks: [{sideEffects: None, clientConfig: {service: {namespace: shop, name: check}}}]")
	w.deleteShop()
	w.remove(webhook)
	w.run(w.request(w.snapshot(0), ""), "shop=created check=created migrate=failed hook=created")
}

func TestAPreviewHoldsBackTheWebhookOfAServiceThatCannotComeBack(t *testing.T) {
	w := newWorld(t)
	w.beginDeleting(w.add("v1 Service shop/check", ""))
	w.remove(w.add("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration hook",
		"webhooks: [{sideEffects: None, clientConfig: {service: {namespace: shop, name: check}}}]"))
	set := w.snapshot(0)
	plan, err := undelete.Prepare(t.Context(), w.request(set, ""))
	must(t, err)
	w.says(plan, "hook: held back, because Service shop/check")
	w.run(w.request(set, "validatingwebhookconfiguration hook"), "hook=created")
}

func TestAUserOfOneNamespaceNeedsNothingThatWasNeverDeleted(t *testing.T) {
	w := newWorld(t)
	w.addDefinition()
	w.addBinding("reads", "reader")
	w.remove(w.add("example.com/v1 Db shop/pg", ""), w.add("v1 ServiceAccount shop/robot", ""))
	w.forbids = func(key string) bool { return !strings.Contains(key, "/shop") }
	w.run(w.request(w.snapshot(0), ""), "robot=created pg=created")
}

func TestAFinishedResourceComesBackOnlyIfItKeepsItsStatus(t *testing.T) {
	w := newWorld(t)
	w.addDefinition()
	w.add("apiextensions.k8s.io/v1 CustomResourceDefinition runs.example.com", "spec: {group: example.com, scope: Namespaced, "+
		"names: {kind: Run, plural: runs}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}}}]}")
	plain := w.add("example.com/v1 Db shop/plain", "status: {phase: Succeeded}")
	w.add("example.com/v1 Run shop/apart", "status: {phase: Succeeded}")
	w.deleteShop()
	w.says(w.run(w.request(w.snapshot(0), ""), "shop=created plain=created apart=failed"), "apart: held back")
	w.has(plain, "status.phase", "Succeeded")
}
