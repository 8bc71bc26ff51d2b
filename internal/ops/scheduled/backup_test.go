package scheduled_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

var offSite = scheduled.Options{Copies: []snapshot.CopyOptions{{Region: "us-west-2"}}, Keep: &snapshot.Rules{Last: 1}}

func newCluster(t *testing.T) (*fixture.Cluster, volumes.Cluster) {
	c := fixture.New(t, sandbox.Options{AWS: fakeaws.Settings{SnapshotTime: time.Minute}}, sandbox.Spec{})
	return c, c.Target
}

func TestPartialSetIsCopiedAndDisplacesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, cluster := newCluster(t)
		for range 2 {
			if _, err := scheduled.Run(t.Context(), cluster, scheduled.Options{Copies: offSite.Copies}); err != nil {
				t.Fatal(err)
			}
		}
		c.Account.Inject(fakeaws.Fault{Action: "CreateSnapshot", Skip: 5, Code: "SnapshotLimitExceeded"})
		result, err := scheduled.Run(t.Context(), cluster, offSite)
		if err == nil || result == nil || result.State != snapshot.Partial {
			t.Fatalf("got %+v, %v", result, err)
		}
		if home, away := len(c.EC2.Snapshots.All()), len(c.Account.Region("us-west-2").Snapshots.All()); home != 17 || away != 17 {
			t.Errorf("%d snapshots at home and %d away, want 17 in each", home, away)
		}
	})
}

func TestOverlappingRunsLeaveTheNewestSetWholeInEachRegion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, cluster := newCluster(t)
		err := wait.Each([]time.Duration{0, 0, 5 * time.Second}, func(_ int, delay time.Duration) error {
			time.Sleep(delay)
			_, err := scheduled.Run(t.Context(), cluster, offSite)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, cluster.AWS.Region = range []string{sandbox.Region, "us-west-2"} {
			if sets, err := snapshot.List(t.Context(), cluster); err != nil || len(sets) != 1 || sets[0].State != snapshot.Complete {
				t.Errorf("%s has %d sets: %v", cluster.AWS.Region, len(sets), err)
			}
		}
	})
}

func TestDestinations(t *testing.T) {
	const irish = "arn:aws:kms:eu-west-1:111122223333:key/1"
	regions := []string{"us-west-2", "eu-west-1"}
	got, err := scheduled.Destinations(regions, []string{irish, " alias/backups"})
	if want := []snapshot.CopyOptions{{Region: "us-west-2", KMSKey: "alias/backups"}, {Region: "eu-west-1", KMSKey: irish}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := scheduled.Destinations(regions, []string{"alias/a", "alias/b"}); !errors.Is(err, failure.ErrUsage) {
		t.Errorf("two aliases gave %v", err)
	}
}

func TestASetThatCannotBeValidatedFailsTheRunAndPrunesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, cluster := newCluster(t)
		c.Account.Deny("", "ebs:*")
		for range 2 {
			result, err := scheduled.Run(t.Context(), cluster, scheduled.Options{Keep: offSite.Keep})
			if !errors.Is(err, failure.ErrUnhealthy) || result.State != snapshot.Complete || len(result.Pruned) > 0 {
				t.Fatalf("got %+v, %v", result, err)
			}
		}
		if _, err := scheduled.Check(t.Context(), cluster, scheduled.CheckOptions{Deep: true}); !errors.Is(err, failure.ErrUnhealthy) {
			t.Errorf("check --deep gave %v", err)
		}
	})
}

func TestAPruneThatCannotValidateDeletesNothingUnlessTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, cluster := newCluster(t)
		c.Account.Deny("", "ebs:*")
		for range 2 {
			if _, err := scheduled.Run(t.Context(), cluster, scheduled.Options{SkipValidation: true}); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := snapshot.PreparePrune(t.Context(), cluster, *offSite.Keep); !errors.Is(err, failure.ErrUnhealthy) {
			t.Errorf("the plain prune gave %v", err)
		}
		pruning, err := scheduled.Prune(t.Context(), cluster, scheduled.PruneOptions{Rules: *offSite.Keep, SkipValidation: true, Execute: true})
		if err != nil || len(pruning.Removed) != 1 {
			t.Errorf("got %+v, %v", pruning, err)
		}
	})
}

func TestWithNoLimitTheLatestSetMayBe25HoursOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, cluster := newCluster(t)
		taken, err := scheduled.Run(t.Context(), cluster, scheduled.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range []struct {
			after time.Duration
			set   string
			want  error
		}{{24 * time.Hour, "", nil}, {time.Hour, "", failure.ErrUnhealthy}, {0, taken.ID, nil}} {
			time.Sleep(step.after)
			if _, err := scheduled.Check(t.Context(), cluster, scheduled.CheckOptions{Set: step.set}); !errors.Is(err, step.want) {
				t.Errorf("%+v gave %v", step, err)
			}
		}
	})
}
