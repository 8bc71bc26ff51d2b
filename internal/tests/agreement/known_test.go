package agreement

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (w *world) wantVerdict(want doctor.Verdict) diagnosis {
	w.T.Helper()
	d := w.doctor()
	if d.Verdict != want {
		w.T.Fatalf("want the verdict %s, got %s", want, d)
	}
	return d
}

func TestRepeatingARelativeTimeRestoresNothingElse(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		twentyMinutesAgo := func() restore.Options {
			from := restore.ParseSource(snapshot.Latest)
			from.At = time.Now().Add(-20 * time.Minute)
			from.Relative = "--at 20m ago"
			return restore.Options{Source: from}
		}
		w.write()
		time.Sleep(10 * time.Minute)
		w.write() // the mistake
		time.Sleep(10 * time.Minute)
		w.Take()
		time.Sleep(5 * time.Minute)
		first := w.MustRestore(twentyMinutesAgo())

		time.Sleep(10 * time.Minute)
		again := w.MustRestore(twentyMinutesAgo())
		if again.ID != first.ID || w.holds() != 1 {
			w.T.Errorf("%s was repeated as %s, and the cluster holds write %d", first.ID, again.ID, w.holds())
		}
	})
}

func TestAnArchiveIsOfferedWhenNothingElseIsLeft(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.save(anArchive)
		w.write()
		w.MustCause("blank-volumes")
		d := w.wantVerdict(doctor.Restore)
		w.follow(d)
		w.mustHold(1, d)
	})
}

func TestHarmlessDamageDoesNotHideTheSurvivor(t *testing.T) {
	for name, damage := range map[string]fixture.Damage{"a full database": fixture.NoSpace, "an empty key file": fixture.EmptyKey} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 3, func(w *world) {
				w.save(aSet)
				w.write()
				w.Spoil(damage)
				if result, err := w.cron(scheduled.Options{}); result == nil || result.Verdict != snapshot.Unsound {
					w.T.Fatalf("the cron did not find the damage: %v", err)
				}
				w.save(aBackup)
				w.write()
				w.MustCause("quorum-lost")
				time.Sleep(time.Minute)
				d := w.wantVerdict(doctor.Restore)
				w.follow(d)
				w.mustHold(w.written, d)
			})
		})
	}
}

func TestVolumesThatARestoreRetiredAreNotHealthy(t *testing.T) {
	for name, rebuild := range map[string]bool{"rebuilt": true, "as they were": false} {
		t.Run(name, func(t *testing.T) {
			fixture.Run(t, withoutWorkers, func(c *fixture.Cluster) {
				w := &world{Cluster: c}
				first := w.save(aSet)
				time.Sleep(time.Minute)
				w.MustRestore(restore.Options{Set: first, Rebuild: &rebuild})
				w.save(aSet)
				w.MustCause("terraform-recreated")
				w.MustBeHealthy()
				if w.holds() != 1 {
					w.T.Fatalf("the old volumes hold write %d", w.holds())
				}
				w.wantVerdict(doctor.Restore)

				time.Sleep(time.Minute)
				if _, err := w.cron(scheduled.Options{}); err == nil || w.Sets()[0].Break == "" {
					w.T.Errorf("the cron sees no break, and says %v", err)
				}
				if w.check() == nil {
					w.T.Error("check passes")
				}
				w.prune(snapshot.Rules{Last: 1})
				d := w.wantVerdict(doctor.Restore)
				w.follow(d)
				w.mustHold(2, d)
			})
		})
	}
}

func TestThePlanRefusesWhereDoctorSaysNoMasterWouldComeUp(t *testing.T) {
	for disaster, id := range map[string]string{"bad-rollout": "template-changed", "no-nat-route": "route"} {
		t.Run(disaster, func(t *testing.T) {
			inWorld(t, 3, func(w *world) {
				options := restore.Options{Set: w.save(aSet)}
				w.MustCause(disaster)
				if d := w.wantVerdict(doctor.DoNotRestore); !failed(d.Checks, id) {
					w.T.Errorf("doctor does not fail %s:\n%s", id, d)
				}
				if plan, err := w.Preview(options); !errors.Is(err, volumes.ErrRefused) || !failed(plan.Checks, id) {
					w.T.Fatalf("the plan does not fail %s: %v", id, err)
				}
				options.SkipChecks = []string{id}
				if _, err := w.Preview(options); err != nil {
					w.T.Errorf("with %s waived: %v", id, err)
				}
			})
		})
	}
}

func TestAWipedStateStoreIsRecoveredWhileTheMastersRun(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		archive := w.save(anArchive)
		w.write()
		w.wipeState()
		if d := w.wantVerdict(doctor.Recover); !strings.Contains(d.next(), "lifeboat recover") {
			w.T.Errorf("the next step is not recover:\n%s", d)
		}
		w.Must(w.planRecovery(archive).Execute(w.T.Context()))
		w.Must(w.KopsUpdate())
		w.Must(w.Replace(w.T.Context(), w.MasterGroups, nil))
		w.MustBeHealthy()
		if w.holds() != w.written {
			w.T.Errorf("a new master serves write %d of %d", w.holds(), w.written)
		}
	})
}

// The objects are counted in etcd itself, so this needs the real one.
func TestMostObjectsGoneIsNotHealthy(t *testing.T) {
	options := sandbox.Options{AWS: fakeaws.Settings{SnapshotInterval: -1}}
	w := &world{Cluster: fixture.Of(t, realtest.NewWith(t, options, withoutWorkers))}
	w.Must(w.Load(t.Context(), sample))
	_, err := w.cron(scheduled.Options{})
	w.Must(err)
	w.wantVerdict(doctor.Healthy)

	w.MustCause("keys-deleted")
	for _, when := range []string{"before the next set", "after it"} {
		d := w.doctor()
		if d.Verdict == doctor.Healthy || !failed(d.Checks, "objects") || !strings.Contains(fmt.Sprint(d, d.Checks), "undelete") {
			t.Errorf("%s, doctor does not name the loss and the undelete:\n%s", when, d)
		}
		if checks, err := w.verify(); !errors.Is(err, volumes.ErrUnhealthy) || !failed(checks, "objects") {
			t.Errorf("%s, verify says %v", when, err)
		}
		if _, err := w.cron(scheduled.Options{}); err == nil {
			t.Errorf("%s, the cron succeeds", when)
		}
	}
}
