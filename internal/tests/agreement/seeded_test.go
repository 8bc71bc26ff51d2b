package agreement

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// effect is what a disaster really does.
type effect struct {
	// harmless leaves a cluster that works, and has all or nearly all of its objects.
	harmless bool
	// emptied leaves a cluster that works, and has lost most of its objects.
	emptied bool
	// needsRestore leaves data that etcd cannot go on from.
	needsRestore bool
	// volumesLost leaves the last write on no volume or, with survivor, on one.
	volumesLost, survivor bool
	// blocksBoot keeps a new master from coming up, so a restore would end in an outage.
	blocksBoot bool
}

const (
	noDisaster     = "none"
	clusterDeleted = "cluster-deleted"
)

var effects = map[string]effect{
	noDisaster:            {harmless: true},
	"namespace-deleted":   {harmless: true},
	"bad-sync":            {harmless: true},
	"keys-deleted":        {emptied: true},
	"quorum-lost":         {needsRestore: true, volumesLost: true, survivor: true},
	"blank-volumes":       {needsRestore: true, volumesLost: true},
	"terraform-recreated": {needsRestore: true, volumesLost: true},
	clusterDeleted:        {volumesLost: true},
	"mixed-volumes":       {needsRestore: true},
	"bad-rollout":         {blocksBoot: true},
	"upgrade-failed":      {blocksBoot: true},
	"ami-gone":            {blocksBoot: true},
	"no-nat-route":        {blocksBoot: true},
	"profile-no-role":     {blocksBoot: true},
	"dns-placeholder":     {},
	"zone-down":           {},
	"still-booting":       {},
}

// state is what a seed stands for.
type state struct {
	effect
	disaster     string
	afterRestore bool
	// saved holds the kinds of the copies that are made before the disaster, in order.
	saved []string
	// cronGoesOn takes a set after the disaster.
	cronGoesOn bool
	// endsWiped ends with the loss of the kops state store, in place of a restore.
	endsWiped bool
}

func disasters() []string {
	names := []string{noDisaster}
	for _, d := range sandbox.Disasters() {
		names = append(names, d.Name)
	}
	return names
}

// draw takes the disasters in turn, each alone and then after a restore. The rest is random.
func draw(seed uint64) state {
	random, names := rand.New(rand.NewPCG(seed, 1)), disasters()
	s := state{disaster: names[(seed-1)/2%uint64(len(names))], afterRestore: seed%2 == 0}
	s.effect = effects[s.disaster]
	for range random.IntN(5) {
		s.saved = append(s.saved, []string{aSet, aSet, aBackup, anArchive}[random.IntN(4)])
	}
	s.cronGoesOn = random.IntN(3) == 0
	s.endsWiped = random.IntN(3) == 0 && slices.Contains(s.saved, anArchive)
	return s
}

// TestSeededStates checks one state for each seed. -run 'Seeded/seed=17$' repeats one.
func TestSeededStates(t *testing.T) {
	seeds := uint64(2 * len(disasters()))
	if setting := os.Getenv("LIFEBOAT_SEEDS"); setting != "" {
		var err error
		if seeds, err = strconv.ParseUint(setting, 10, 32); err != nil {
			t.Fatalf("LIFEBOAT_SEEDS: %v", err)
		}
	}
	for seed := uint64(1); seed <= seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := draw(seed)
			if _, known := effects[s.disaster]; !known {
				t.Fatalf("add what %s does to effects", s.disaster)
			}
			t.Logf("%s, after a restore: %t, copies: %v, cron goes on: %t, ends wiped: %t", s.disaster, s.afterRestore, s.saved, s.cronGoesOn, s.endsWiped)
			inWorld(t, s.masters(), s.test)
		})
	}
}

// masters is one where more would show nothing new.
func (s state) masters() int {
	if s.harmless || s.emptied || s.volumesLost && !s.survivor {
		return 1
	}
	return 3
}

// revives reports whether the disaster puts back the volumes that the restore had retired.
func (s state) revives() bool { return s.afterRestore && s.disaster == "terraform-recreated" }

func (s state) test(w *world) {
	s.bringAbout(w)
	if s.disaster == clusterDeleted {
		s.agreeOnRecovery(w)
		return
	}
	d := w.doctor()
	s.agreeOnHealth(w, d)
	s.agreeOnStarting(w, d)
	s.keepBestSet(w)
	if s.endsWiped {
		w.wipeState()
		s.agreeOnRecovery(w)
	} else if s.needsRestore {
		s.agreeOnBestCopy(w)
	}
}

func (s state) bringAbout(w *world) {
	if s.afterRestore {
		id := w.save(aSet)
		w.MustPut(marker, "-1") // the write that the restore is meant to undo
		time.Sleep(time.Minute)
		w.MustRestore(restore.Options{Set: id})
		w.MustBeHealthy()
	}
	for _, kind := range s.saved {
		w.save(kind)
	}
	w.write()
	time.Sleep(20 * time.Minute) // so that no master counts as new
	switch s.disaster {
	case noDisaster:
	case clusterDeleted:
		w.MustCause(clusterDeleted)
		w.wipeState()
		return
	default:
		w.MustCause(s.disaster)
	}
	time.Sleep(time.Minute)
	if !s.cronGoesOn {
		return
	}
	result, err := w.cron(scheduled.Options{})
	if err == nil && !s.volumesLost && !s.emptied {
		w.copies = append(w.copies, backup{aSet, result.ID, w.written})
	}
	time.Sleep(time.Minute)
}

func (s state) agreeOnHealth(w *world, d diagnosis) {
	_, unverified := w.verify()
	// Modelled etcd cannot be asked for a count, so lost objects show only between two sets.
	lossShows := s.emptied && s.cronGoesOn && w.newest(aSet).holds > 0
	healthy := d.Verdict == doctor.Healthy
	switch {
	case healthy != (d.Err() == nil):
		w.T.Errorf("doctor's error is %v:\n%s", d.Err(), d)
	case healthy && unverified != nil:
		w.T.Errorf("doctor finds nothing, and verify fails: %v", unverified)
	case s.harmless && unverified != nil:
		w.T.Errorf("verify fails a cluster that works: %v", unverified)
	case s.harmless && !healthy && w.newest(aSet).holds > 0:
		w.T.Errorf("doctor fails a cluster that works and has a set:\n%s", d)
	case !s.harmless && !s.emptied && healthy, lossShows && healthy:
		w.T.Errorf("doctor finds nothing:\n%s", d)
	case s.volumesLost && unverified == nil:
		w.T.Error("verify passes a cluster that has lost its data")
	case s.needsRestore != (d.Verdict == doctor.Restore) && !s.emptied:
		w.T.Errorf("the cluster needs a restore: %t, and doctor says\n%s", s.needsRestore, d)
	}
}

func (s state) agreeOnStarting(w *world, d diagnosis) {
	unchecked := w.check()
	if _, refusal := w.Preview(restore.Options{Set: snapshot.Latest, Again: true}); unchecked == nil && refusal != nil {
		w.T.Errorf("check passes, and a restore of the latest set is refused: %v", refusal)
	}
	best := w.newest(aSet, aBackup, anArchive)
	if best.holds == 0 {
		return
	}
	_, refusal := w.Preview(restore.Options{Set: best.name, Again: true, Identity: identityFile})
	switch {
	case s.blocksBoot && (refusal == nil || unchecked == nil):
		w.T.Errorf("no new master would come up; the plan says %v, check says %v, and doctor\n%s", refusal, unchecked, d)
	case (s.harmless || s.emptied || s.needsRestore) && refusal != nil:
		w.T.Errorf("the restore of %s is refused: %v; doctor says\n%s", best.name, refusal, d)
	}
}

func (s state) keepBestSet(w *world) {
	w.prune(snapshot.Rules{Last: 1})
	best := w.newest(aSet)
	if best.holds > 0 && !slices.ContainsFunc(w.Sets(), func(set *snapshot.Set) bool { return set.ID == best.name }) {
		w.T.Fatalf("prune deleted %s, the set that loses least", best.name)
	}
}

func (s state) agreeOnBestCopy(w *world) {
	want := w.newest(aSet, aBackup, anArchive).holds
	if s.survivor {
		want = w.written
	}
	if want == 0 {
		return
	}
	d := w.doctor()
	w.follow(d)
	// Where etcd can still run, a backup may hold the damage. doctor then only has to name it.
	compared, unsure := w.newest(aSet, anArchive), w.newest(aBackup)
	if (!s.volumesLost || s.revives()) && compared.holds > 0 && unsure.holds > compared.holds {
		want = compared.holds
		if !strings.Contains(d.Summary, unsure.name) {
			w.T.Errorf("doctor does not name %s, which loses least:\n%s", unsure.name, d)
		}
	}
	w.mustHold(want, d)
	w.MustBeHealthy()
	if _, err := w.verify(); err != nil {
		w.T.Errorf("after the restore, verify fails: %v", err)
	}
	if after := w.doctor(); after.Verdict == doctor.Restore {
		w.T.Errorf("after the restore, doctor says\n%s", after)
	}
}

// agreeOnRecovery is for a cluster whose spec is gone.
func (s state) agreeOnRecovery(w *world) {
	archive := w.newest(anArchive)
	if archive.holds == 0 {
		return
	}
	if d := w.doctor(); d.Verdict != doctor.Recover {
		w.T.Errorf("the spec is gone and there is an archive, and doctor says\n%s", d)
	}
	if s.volumesLost {
		w.stopMasters() // Only masters that have their data may run on.
	}
	left := w.planRecovery(archive.name).Left
	if !s.revives() && s.volumesLost == (len(left.Volumes) > 0) {
		w.T.Errorf("the volumes are lost: %t, and recover finds %+v", s.volumesLost, left)
	}
	if s.survivor {
		if left.Nothing() {
			w.T.Error("a volume has the last write, and recover finds nothing newer than the archive")
		}
		return
	}
	set := w.newest(aSet)
	switch newer := set.holds > archive.holds; {
	case newer && left.Set == "", newer && !s.cronGoesOn && left.Set != set.name:
		w.T.Errorf("set %s loses less than the archive, and recover finds %+v", set.name, left)
	case !newer && !s.cronGoesOn && left.Set != "":
		w.T.Errorf("no set loses less than the archive, and recover finds %+v", left)
	}
}
