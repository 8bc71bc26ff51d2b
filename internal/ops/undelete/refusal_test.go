package undelete_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
)

// refuses checks that a request writes nothing, and says why.
func (w *world) refuses(r undelete.Request, text string) {
	w.t.Helper()
	plan, err := undelete.Prepare(w.t.Context(), r)
	if err == nil {
		err = plan.Execute(w.t.Context())
	}
	if !errors.Is(err, failure.ErrRefused) || !strings.Contains(err.Error()+strings.Join(failure.Steps(err), " "), text) || len(w.written) > 0 {
		w.t.Fatalf("got %v %v after writing %v, want %q", err, failure.Steps(err), w.written, text)
	}
}

// makeAnew gives the live cluster other UIDs, and a CA.
func (w *world) makeAnew(authority string) {
	w.add("v1 Namespace kube-system", "")
	w.add("v1 Namespace shop", "")
	w.publish(authority)
}

func (w *world) publish(authority string) {
	w.add("v1 ConfigMap shop/kube-root-ca.crt", `data: {ca.crt: "-----BEGIN CERTIFICATE-----\n`+authority+`\n"}`)
}

func TestAnotherClustersSourceIsRefused(t *testing.T) {
	w := newWorld(t)
	w.publish("ours")
	w.remove(w.add("v1 Secret shop/db", ""))
	r := w.request(w.snapshot(0), "secret db")

	archive := r
	archive.Cluster, archive.History.Cluster = "clone", "prod"
	w.refuses(archive, "is an archive of prod")

	w.makeAnew("theirs")
	r.Own = true
	w.refuses(r, "comes from another cluster")
	w.forbids = func(key string) bool { return !strings.Contains(key, "/shop") }
	w.refuses(r, "comes from another cluster")
	w.forbids = func(key string) bool { return !strings.Contains(key, "/secrets/") }
	r.Own = false
	w.refuses(r, "nothing shows")

	w.forbids = func(string) bool { return false }
	r.Waivers = check.Waivers{check.Identity}
	w.run(r, "shop=exists db=created")
}

func TestAClusterThatWasWipedIsKnownByItsCA(t *testing.T) {
	w := newWorld(t)
	w.publish("ours")
	w.remove(w.add("v1 Secret shop/db", ""))
	r := w.request(w.snapshot(0), "secret db")
	w.makeAnew("ours")
	w.run(r, "shop=exists db=created")
}

func TestOnlyTheLastBurstComesBack(t *testing.T) {
	w := newWorld(t)
	w.remove(w.add("v1 Secret shop/revoked", ""))
	w.anHourPasses()
	w.remove(w.add("v1 Secret shop/db", ""))
	w.anHourPasses()
	w.remove(w.add("v1 Pod shop/web-1", "", w.add("apps/v1 ReplicaSet shop/web", "")))
	w.run(w.request(w.snapshot(0), ""), "db=created revoked=skipped web-1=skipped")
	w.run(w.request(w.snapshot(0), ""), "db=exists revoked=skipped web-1=skipped")
	w.run(w.request(w.snapshot(0), "secret revoked"), "revoked=created")
}

func TestNothingComesBackBeforeAnEncryptedSecret(t *testing.T) {
	w := newWorld(t)
	w.write("/registry/secrets/shop/db", []byte("k8s:enc:aescbc:v1:key1:sealed"))
	w.remove("/registry/secrets/shop/db", w.add("v1 ConfigMap shop/settings", ""))
	r := w.request(w.snapshot(0), "")
	w.refuses(r, "--encryption-config")
	r.Waivers = check.Waivers{"identity:secrets"}
	w.run(r, "db=failed settings=created")
}
