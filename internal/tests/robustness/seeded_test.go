package robustness

import (
	"cmp"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// quickSeeds is the size of the batch that runs unless LIFEBOAT_SEEDS says otherwise.
const quickSeeds = 20

func TestSeeded(t *testing.T) {
	first, last := uint64(1), cmp.Or(setting(t, "LIFEBOAT_SEEDS"), quickSeeds)
	if seed := setting(t, "LIFEBOAT_SEED"); seed != 0 {
		first, last = seed, seed
	}
	for seed := first; seed <= last; seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			d := dice{rand.New(rand.NewPCG(seed, 0))}
			s := d.scenario(seed)
			t.Logf("rerun with LIFEBOAT_SEED=%d: %+v", seed, s)
			play(t, s, d.story)
		})
	}
}

// setting returns the positive number in an environment variable, or zero if it is not set.
func setting(t *testing.T, name string) uint64 {
	text := os.Getenv(name)
	n, err := strconv.ParseUint(text, 10, 32)
	if text != "" && (err != nil || n == 0) {
		t.Fatalf("%s=%s is not a positive number", name, text)
	}
	return n
}

// dice draws a scenario and a story.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) scenario(seed uint64) scenario {
	spec := sandbox.Spec{
		Masters: pick(d, 1, 3, 3, 3, 3, 5), Workers: -1,
		Kops: pick(d, sandbox.KopsProtokube, sandbox.KopsMaster, sandbox.KopsControlPlane, sandbox.KopsControlPlane),
		Etcd: pick(d, []string{"main"}, []string{"main", "events"}, []string{"main", "events"}),
		Tags: map[string]string{"team": "platform"}, FillTags: d.oneIn(5), KMS: d.oneIn(5), OpenAttachPolicy: d.oneIn(2),
	}
	if d.oneIn(3) {
		spec.Zones = 1 + d.IntN(spec.Masters)
	}
	s := scenario{Spec: spec, AWS: d.account(seed), Boot: pick(d, time.Second, time.Second, 6*time.Second)}
	if d.oneIn(2) {
		s.Mishap = pick(d, partialSet, partialSet, twins, editedTwins, lostMajority, lostAll, quorumLost, blankVolumes)
	}
	if s.Mishap == partialSet { // only a recent etcd-manager adds a blank member back
		s.Spec.Masters, s.Spec.Kops = max(spec.Masters, 3), sandbox.KopsControlPlane
	}
	if d.oneIn(3) {
		for _, i := range d.Perm(s.Spec.Masters) {
			s.Order = append(s.Order, string(rune('a'+i)))
		}
	}
	if seed%4 == 0 { // With more workers than zones, a disk has one to move to.
		s.Disks, s.StillMounted, s.Spec.Workers = true, seed%12 == 0, s.Spec.Masters+1
	}
	if seed%20 == 0 { // A rebuild takes the disks out of the bin before the downtime. Its uploads make it slow.
		s.Rebuild, s.Mishap, s.Spec, s.Order = true, withDisks.Mishap, withDisks.Spec, nil
	}
	return s
}

func (d dice) account(seed uint64) fakeaws.Settings {
	return fakeaws.Settings{
		Seed:         seed,
		ShutdownTime: pick(d, time.Second, 3*time.Second),
		VolumeTime:   pick(d, 0, 2*time.Second),
		DeleteTime:   pick(d, 0, 4*time.Second),
		Unkindness: fakeaws.Unkindness{
			Throttle: pick(d, 0, 0.03, 0.15), LostReply: pick(d, 0, 0.03, 0.15),
			StaleRead: pick(d, 0, 0.2, 0.6), StaleBound: pick(d, 3*time.Second, 10*time.Second),
			EmptyPage: pick(d, 0, 0.2), Shuffle: 0.5,
			TagConflict: pick(d, 0, 0.1), S3Conflict: pick(d, 0, 0.1),
			Latency: pick(d, 0, 100*time.Millisecond),
		},
	}
}

// story starts a restore, stops it and its follow-ups up to four times, and lets the last one finish.
func (d dice) story(w *world) goal {
	next, reversible := cmdRestore, w.scenario.Mishap.reversible()
	stops := d.IntN(5)
	if w.scenario.Disks {
		stops = max(stops, 1)
	}
	for range stops {
		w.attempt(next, d.fault(w, next))
		time.Sleep(pick(d, 0, 0, 0, time.Minute, time.Hour))
		if next = pick(d, cmdResume, cmdResume, cmdRestore, cmdAgain, cmdRollback, cmdRollback); next == cmdRollback && !reversible {
			next = cmdResume
		}
		reversible = reversible && next != cmdAgain // a rollback would return to the restore before
	}
	return w.finish(next)
}

// fault draws a kill or a Ctrl-C. The disks have so few calls that half of the faults aim at them.
func (d dice) fault(w *world, c command) fault {
	f := fault{harm: pick(d, kill, kill, interrupt), moment: pick(d, beforeEffect, afterEffect), nth: d.call(w, c)}
	if !w.scenario.Disks || c == cmdRollback || d.oneIn(2) {
		return f
	}
	claim := deletedClaim
	if !w.scenario.StillMounted {
		claim = pick(d, deletedClaim, strayClaim)
	}
	f.at, f.nth = w.diskCall(claim), 0
	return f
}

// call draws the number of a call, most often of one that comes after the preflight.
func (d dice) call(w *world, c command) int {
	planning := 10
	if c == cmdRestore && w.state().journal.ID == "" {
		planning = 15 * len(w.members())
	}
	return planning + d.IntN(100+30*len(w.members()))
}
