package undelete_test

import (
	"fmt"
	"testing"
)

func TestTheDeletedVersionComesBackOnceItsReplacementIsGone(t *testing.T) {
	w := newWorld(t)
	w.remove(w.add("v1 Secret shop/db", "data: {a: old}"))
	db := w.add("v1 Secret shop/db", "data: {a: new}")
	set := w.snapshot(0)
	w.remove(db)

	since := w.request(set, "secret db")
	since.Since = true
	w.says(w.run(since, "db=created"), "`lifeboat get 'the set' secrets db -n shop --show-secrets`")
	w.has(db, "data.a", "old")
	w.run(since, "db=exists")
}

func TestTheVersionThatTheSourceEndsWithComesBack(t *testing.T) {
	w := newWorld(t)
	w.remove(w.add("v1 Secret shop/db", "data: {a: leaked}"))
	db := w.add("v1 Secret shop/db", "data: {a: current}")
	set := w.snapshot(0)
	w.remove(db)

	w.says(w.run(w.request(set, "secret db"), "db=created"), "There was also an earlier Secret shop/db")
	w.has(db, "data.a", "current")
	w.run(w.request(set, "secret db"), "db=exists")
}

func TestAnObjectThatWasMadeAgainNamesWhatDiffers(t *testing.T) {
	w := newWorld(t)
	w.remove(w.add("apps/v1 Deployment shop/web", "spec: {replicas: 3, paused: true}"))
	w.add("apps/v1 Deployment shop/web", "spec: {replicas: 1, paused: true}")
	w.says(w.run(w.request(w.snapshot(0), ""), "web=failed"), "with other data, in spec.replicas", "delete the new ones", "--since 2027-")
}

func TestAClaimGetsItsOldVolumeOnceItsReplacementIsGone(t *testing.T) {
	w := newWorld(t)
	w.add("v1 PersistentVolume old", "spec: {claimRef: {namespace: shop, name: data, uid: gone}}")
	w.remove(w.add("v1 PersistentVolumeClaim shop/data", "spec: {volumeName: old}"))
	claim := w.add("v1 PersistentVolumeClaim shop/data", "spec: {volumeName: blank}")
	set := w.snapshot(0)
	w.says(w.run(w.request(set, ""), "data=failed"), "the old data was on PersistentVolume old")
	w.remove(claim)
	since := w.request(set, "")
	since.Since = true
	w.run(since, "old=updated data=created")
	w.has(claim, "spec.volumeName", "old")
}

func TestAnEarlierVersionWithOtherDataIsOffered(t *testing.T) {
	w := newWorld(t)
	db := w.add("v1 Secret shop/db", "data: {a: old}")
	revision := len(w.changes) - 1
	w.remove(db)
	w.remove(w.add("v1 Secret shop/db", "data: {a: new}"))
	w.remove(w.add("v1 Secret shop/same", "data: {a: same}"))
	w.remove(w.add("v1 Secret shop/same", "data: {a: same}"))
	r := w.request(w.snapshot(0), "")
	r.Flags = []string{"--encryption-config", "keys.yaml"}

	plan := w.run(r, "db=created same=created")
	w.says(plan, fmt.Sprintf("secrets db -n shop --revision %d --show-secrets --encryption-config keys.yaml`", revision))
	if len(plan.Warnings) != 1 {
		t.Errorf("the warnings are %q", plan.Warnings)
	}
}

func TestOtherDataFailsUnlessTheObjectCameBackFirst(t *testing.T) {
	w := newWorld(t)
	renewed := w.add("v1 Secret shop/renewed", "data: {a: old}")
	w.remove(renewed, w.add("v1 Secret shop/db", "data: {a: old}"), w.add("v1 Secret shop/same", "data: {a: old}"))
	set := w.snapshot(0)
	w.add("v1 Secret shop/db", "data: {a: new}")
	w.add("v1 Secret shop/same", "data: {a: old}")
	w.run(w.request(set, "secret db same"), "db=failed same=exists")

	w.run(w.request(set, "secret renewed"), "renewed=created")
	w.edit(renewed, setData("new"))
	w.run(w.request(set, "secret renewed"), "renewed=exists")
	w.run(w.request(w.snapshot(0), "secret renewed"), "renewed=exists")
}

func TestWhatCannotBeReadFailsEvenIfItWasMadeAgain(t *testing.T) {
	w := newWorld(t)
	const before, after = "/registry/secrets/shop/before", "/registry/secrets/shop/after"
	sealed := []byte("k8s:enc:aescbc:v1:key1:x")
	w.write("/registry/secrets/shop/kept", sealed)
	w.write(before, sealed)
	w.remove(before)
	w.write(before, sealed)
	w.write(after, sealed)
	set := w.snapshot(0)
	w.remove(after)
	w.write(after, sealed)
	since := w.request(set, "")
	since.Since = true
	w.says(w.run(since, "after=failed before=failed"), "the old one is encrypted at rest", "--encryption-config")
}
