package histories

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// steps is what can happen next.
var steps = map[string]func(*world){
	"cron":                 func(w *world) { w.cron(scheduled.Options{}) },
	"cron unvalidated":     func(w *world) { w.cron(scheduled.Options{SkipValidation: true}) },
	"snapshot unvalidated": func(w *world) { w.take(scheduled.Options{SkipValidation: true}) },
	"cron with copy":       func(w *world) { w.cron(scheduled.Options{Copies: []snapshot.CopyOptions{{Region: elsewhere}}}) },
	"prune":                (*world).prune,
	"check":                (*world).check,

	"keys deleted":  func(w *world) { w.disaster("keys-deleted") },
	"blank volumes": func(w *world) { w.disaster("blank-volumes") },
	"blocks denied": func(w *world) { w.allowReads(false) },
	"blocks served": func(w *world) { w.allowReads(true) },
	"clock ahead":   func(w *world) { w.skew = pick(w, 30*time.Minute, 400*24*time.Hour) },
	"clock behind":  func(w *world) { w.skew = -pick(w, 30*time.Minute, 400*24*time.Hour) },
	"clock right":   func(w *world) { w.skew = 0 },
	"a day passes":  func(*world) { time.Sleep(25 * time.Hour) },

	"restore":                  func(w *world) { w.restore(snapshot.Latest, "") },
	"restore a good set":       func(w *world) { w.restore(w.lastGood(), "") },
	"restore, stopped early":   func(w *world) { w.restore(snapshot.Latest, "stage") },
	"restore, stopped later":   func(w *world) { w.restore(w.lastGood(), pick(w, "stop", "retire", "start", "join")) },
	"resume":                   (*world).resume,
	"rollback":                 func(w *world) { w.rollback("") },
	"rollback, stopped midway": func(w *world) { w.rollback("retire") },
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) allowReads(allow bool) {
	w.readable = allow
	if allow {
		w.Account.Deny("")
	} else {
		w.Account.Deny("", "ebs:*")
	}
}

func (w *world) disaster(name string) {
	if w.look().serving {
		w.MustCause(name)
	}
}

func (w *world) lastGood() string {
	for _, s := range slices.Backward(w.sets) {
		if s.good {
			return s.id
		}
	}
	return snapshot.Latest
}

func (w *world) cron(options scheduled.Options) {
	options.Keep = &w.rules
	w.take(options)
}

func (w *world) take(options scheduled.Options) {
	w.write()
	now := w.look()
	result, err := scheduled.Run(w.t.Context(), w.target(), options)
	if result == nil {
		w.note("%v", err)
		return
	}
	now.id = result.ID
	w.note("set %s, good: %t, %v", now.id, now.good, err)
	if result.State == snapshot.Complete {
		w.sets = append(w.sets, &now)
	}
	switch {
	case err != nil && w.readable && now.good && !w.unfinished() && w.choseBadData == 0:
		w.failf("the cron failed for no reason")
	case err != nil:
	case !w.exists(sandbox.Region, now.id):
		w.failf("the cron succeeded, and its own set is gone")
	case len(options.Copies) > 0 && !w.exists(elsewhere, now.id):
		w.failf("the cron succeeded, and there is no copy")
	case !w.readable && !options.SkipValidation:
		w.failf("the cron succeeded without a deep read")
	case !options.SkipValidation && !w.unfinished():
		now.told = result.Verdict != snapshot.Unread
		w.mustNotBeKnownBad(now.id)
	}
}

func (w *world) prune() {
	pruning, err := scheduled.Prune(w.t.Context(), w.target(), scheduled.PruneOptions{Rules: w.rules, Execute: true})
	if err != nil && !w.readable {
		return
	}
	if err != nil {
		w.failf("prune failed: %v", err)
	}
	for _, d := range pruning.Sets {
		if left := len(w.snapshots(sandbox.Region, d.ID)) > 0; left != d.Keep {
			w.failf("prune said keep: %t of set %s", d.Keep, d.ID)
		}
	}
}

// check holds a passing check to what it says: a valid set, whose restore would start.
func (w *world) check() {
	report, err := scheduled.Check(w.t.Context(), w.target(), scheduled.CheckOptions{Deep: true})
	w.note("%v", err)
	if err != nil {
		return
	}
	if !w.readable || w.unfinished() {
		w.failf("check passed, with readable blocks: %t, and an unfinished run: %t", w.readable, w.unfinished())
	}
	w.mustNotBeKnownBad(report.Set.ID)
	plan, err := restore.Prepare(w.t.Context(), w.target(), w.options(snapshot.Latest))
	if err == nil {
		err = plan.Err()
	}
	if err != nil {
		w.failf("check passed, and a restore is refused: %v", err)
	}
}

// mustNotBeKnownBad is for a set that lifeboat chose. Once the operator has
// restored bad data, that is the cluster's data.
func (w *world) mustNotBeKnownBad(id string) {
	chosen := w.choseBadData > 0 && w.choseBadData < len(w.story)
	if i := slices.Index(w.sets, w.find(id)); i >= 0 && w.knownBad(i) && !chosen {
		w.failf("latest is %s, which the reads show to be bad", id)
	}
}

func (w *world) options(set string) restore.Options {
	access := restore.Access{Kubeconfig: w.KubeconfigPath(), Dial: w.Dial}
	return restore.Options{Set: set, Again: true, Access: access, Settle: 20 * time.Second, Wait: 30 * time.Second}
}

type prepare func(context.Context, volumes.Cluster) (*restore.Plan, error)

// run executes a plan, and interrupts it in step stopIn. It returns the result of a success.
func (w *world) run(prepare prepare, stopIn string) *restore.Result {
	ctx, interrupt := context.WithCancel(w.t.Context())
	defer interrupt()
	cluster := w.target()
	cluster.Progress = func(e volumes.Event) {
		if e.Step == stopIn {
			interrupt()
		}
	}
	plan, err := prepare(ctx, cluster)
	var result *restore.Result
	if err == nil {
		result, err = plan.Execute(ctx)
	}
	w.note("%v", err)
	if result != nil && result.Set != "" && !w.find(result.Set).good && w.choseBadData == 0 {
		w.choseBadData = len(w.story)
	}
	if err != nil || result.State != "verified" {
		return nil
	}
	if !w.look().serving {
		w.failf("%s is verified, and the cluster does not serve", result.ID)
	}
	return result
}

func (w *world) restore(set, stopIn string) {
	w.write()
	was, resumes, scaledUp := w.look(), w.unfinished(), w.scaledUp()
	result := w.run(func(ctx context.Context, cluster volumes.Cluster) (*restore.Plan, error) {
		return restore.Prepare(ctx, cluster, w.options(set))
	}, stopIn)
	w.beforeRestore = truth{}
	if result == nil {
		return
	}
	if !resumes {
		w.beforeRestore = was
	}
	if set == snapshot.Latest && !resumes {
		w.mustNotBeKnownBad(result.Set)
	}
	if result.Action == "start" || !scaledUp {
		w.mustHold(*w.find(result.Set))
	}
}

func (w *world) resume() {
	if !w.unfinished() {
		return
	}
	scaledUp := w.scaledUp()
	options := w.options("")
	options.Again = false
	result := w.run(func(ctx context.Context, cluster volumes.Cluster) (*restore.Plan, error) {
		return restore.PrepareResume(ctx, cluster, options)
	}, "")
	if result != nil && result.Kind == "restore" && !scaledUp {
		w.mustHold(*w.find(result.Set))
	}
}

func (w *world) rollback(stopIn string) {
	options := w.options("")
	options.Again = false
	result := w.run(func(ctx context.Context, cluster volumes.Cluster) (*restore.Plan, error) {
		return restore.PrepareRollback(ctx, cluster, "", options)
	}, stopIn)
	if result != nil && result.Action == "start" {
		w.mustHold(w.beforeRestore)
	}
	w.beforeRestore = truth{}
}

func (w *world) mustHold(want truth) {
	if now := w.look(); want.serving && (now.data != want.data || now.good != want.good) {
		w.failf("the run succeeded, and the cluster holds %+v in place of %+v", now, want)
	}
}
