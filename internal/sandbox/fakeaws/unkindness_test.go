package fakeaws_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func unkind(u fakeaws.Unkindness) fakeaws.Settings { return fakeaws.Settings{Seed: 1, Unkindness: u} }

// outcomes returns the distinct results of many tries, sorted.
func outcomes(try func() string) []string {
	var all []string
	for range 40 {
		all = append(all, try())
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestThrottlingInEachServicesWords(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{Throttle: 1}), func(w world) {
		const usual = "Throttling"
		w.equal(w.oneCallEach(), []string{"RequestLimitExceeded", usual, "SlowDown", "RequestThrottledException", usual, usual, usual})
	})
}

func TestTokenBucketEmptiesAndRefills(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{TokenBuckets: true}), func(w world) {
		burst := func() (count int) {
			for code(w.createVolume(volumeInput{})) == "" {
				count++
			}
			return count
		}
		w.equal(burst(), 100)
		w.equal(code(w.ec2.DescribeVolumes(ctx, nil)), "")
		pass(time.Second)
		w.equal(burst(), 5)
	})
}

func TestLostRepliesAreApplied(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{LostReply: 1}), func(w world) {
		w.equal(outcomes(func() string { return code(w.createVolume(volumeInput{})) }), []string{fakeaws.Disconnect, "InternalError"})
		w.equal(len(w.Volumes.All()), 40)
	})
}

func TestAStreakOfFailuresEnds(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{Throttle: 1, Streak: 2}), func(w world) {
		try := func(attempts int) string {
			return code(w.ec2.DescribeVolumes(ctx, nil, func(o *ec2.Options) { o.RetryMaxAttempts = attempts }))
		}
		w.equal([]string{try(2), try(3)}, []string{"RequestLimitExceeded", ""})
	})
}

func TestStaleReadsComeAndGoWithinTheBound(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{StaleRead: 1, StaleBound: 10 * time.Second}), func(w world) {
		old := w.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"live": ""}}).ID
		must(w.deleteTags(old))
		fresh := *must(w.createVolume(volumeInput{})).VolumeId
		observe := func() [][]string {
			return [][]string{
				outcomes(func() string { return code(w.describeVolume(fresh)) }),
				outcomes(func() string { return code(w.createTags(fresh, "k", "")) }),
				outcomes(func() string { return append(w.volumeIDs(filter("tag-key", "live")), "")[0] }),
			}
		}
		pass(5 * time.Second)
		w.equal(observe(), [][]string{{"", "InvalidVolume.NotFound"}, {"", "InvalidVolume.NotFound"}, {"", old}})
		pass(5 * time.Second)
		w.equal(observe(), [][]string{{""}, {""}, {""}})
	})
}

func TestEmptyAndShuffledPagesMissNothing(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{EmptyPage: 1, Shuffle: 1}), func(w world) {
		var ids []string
		for range 12 {
			ids = append(ids, w.Volumes.Add(fakeaws.Volume{}).ID)
		}
		first := must(w.ec2.DescribeVolumes(ctx, nil))
		w.equal([]any{len(first.Volumes), first.NextToken != nil}, []any{0, true})
		got := w.volumeIDs()
		w.equal(slices.Equal(got, ids), false)
		w.equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(ids)))
	})
}

func TestTagConflictChangesNothing(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{TagConflict: 1}), func(w world) {
		id := w.Volumes.Add(fakeaws.Volume{}).ID
		w.equal(code(w.createTags(id, "k", "")), "ConcurrentTagAccess")
		w.equal(len(w.volume(id).Tags), 0)
	})
}

func TestSeedDecidesEverything(t *testing.T) {
	run := func(seed uint64) (story []string) {
		inWorld(t, fakeaws.Settings{Seed: seed, Unkindness: fakeaws.Unkindness{Throttle: 0.3, LostReply: 0.3}}, func(w world) {
			for range 20 {
				story = append(story, code(w.createVolume(volumeInput{})))
			}
			story = append(story, w.Volumes.All()[0].ID)
		})
		return story
	}
	if first := run(7); !slices.Equal(first, run(7)) || slices.Equal(first, run(8)) {
		t.Errorf("seed 7 must repeat, and differ from seed 8: %q", first)
	}
}

func TestScriptedFault(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.account.Inject(fakeaws.Fault{Action: "Create*", Skip: 1, Times: 2, Code: "VolumeLimitExceeded"})
		w.account.Inject(fakeaws.Fault{Action: "CreateVolume", Applied: true, Match: func(c fakeaws.Call) bool { return c.Params["Size"] == "4" }})
		for size := range int32(5) {
			_, _ = w.createVolume(volumeInput{Size: n(size + 1)})
		}
		var log []any
		for _, call := range w.account.Calls() {
			log = append(log, call.Error, call.Applied)
		}
		w.equal(log, []any{"", true, "VolumeLimitExceeded", false, "VolumeLimitExceeded", false, fakeaws.Disconnect, true, "", true})
		w.equal(len(w.Volumes.All()), 3)
		w.account.ClearFaults()
		w.equal(code(w.createVolume(volumeInput{Size: n(4)})), "")
	})
}

func TestHangEndsWithTheCallerOrTheAccount(t *testing.T) {
	inWorld(t, unkind(fakeaws.Unkindness{Latency: time.Second}), func(w world) {
		start := time.Now()
		must(w.ec2.DescribeVolumes(ctx, nil))
		w.equal(time.Since(start), time.Second)
		w.account.Inject(fakeaws.Fault{Action: "*", Hang: true})
		limited, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		_, err := w.ec2.DescribeVolumes(limited, nil)
		w.equal(errors.Is(err, context.DeadlineExceeded), true)
		time.AfterFunc(time.Minute, w.account.Close)
		w.equal(code(w.ec2.DescribeVolumes(ctx, nil)), fakeaws.Disconnect)
	})
}

func TestHooksStandOnEitherSideOfTheEffect(t *testing.T) {
	inWorld(t, fakeaws.Settings{NoLog: true}, func(w world) {
		var counts []int
		failAt := func(size string, err error) func(fakeaws.Call) error {
			return func(c fakeaws.Call) error {
				counts = append(counts, len(w.Volumes.All()))
				if c.Mutating && c.AccessKey == user && c.Params["Size"] == size {
					return err
				}
				return nil
			}
		}
		w.account.Configure(func(s *fakeaws.Settings) {
			s.Before, s.After = failAt("1", &fakeaws.Error{Code: "Early"}), failAt("2", errors.New("killed"))
		})
		w.equal(code(w.createVolume(volumeInput{Size: n(1)})), "Early")
		w.equal(code(w.createVolume(volumeInput{Size: n(2)})), fakeaws.Disconnect)
		w.equal(counts, []int{0, 0, 1})
		w.equal(len(w.account.Calls()), 0)
	})
}

// serveOnLoopback returns clients that reach an account over HTTP.
func serveOnLoopback(t *testing.T, a *fakeaws.Account) clients {
	server := httptest.NewServer(a)
	t.Cleanup(server.Close)
	t.Cleanup(a.Close)
	cfg := a.Config(user, home)
	cfg.BaseEndpoint, cfg.HTTPClient = &server.URL, server.Client()
	return newClients(cfg)
}

func TestOverHTTP(t *testing.T) {
	a := fakeaws.New(fakeaws.Settings{})
	w := world{t, a.Region(home), serveOnLoopback(t, a), a}
	w.equal(w.oneCallEach(), make([]string, 7))
	a.ClearCalls()
	a.Inject(fakeaws.Fault{Action: "CreateVolume", Times: 1, Applied: true})
	in := &volumeInput{AvailabilityZone: new(zone), Size: n(1)}
	must(w.ec2.CreateVolume(ctx, in, func(o *ec2.Options) { o.RetryMaxAttempts = 2 }))
	w.equal([]int{len(a.Calls()), len(w.Volumes.All())}, []int{2, 1})
}
