package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
)

const (
	askDoctor = "`lifeboat doctor` looks for the cause."
	pointFix  = "Take sets more often, and see with `lifeboat list` that the scheduled ones still arrive."
)

// conclude gives the record its verdict, and returns the drill's error: err, or the checks that failed.
func (d *drill) conclude(ctx context.Context, err error) error {
	d.hold(checkRecoveryPoint, "recovery point", d.RecoveryPoint, pointFix)
	d.hold(checkRecoveryTime, "recovery time", d.RecoveryTime,
		"See which steps took longest. If that is the masters' boot, --initialization-rate may help.")
	if failures := check.Failures(d.Results("")); err == nil && len(failures) > 0 {
		err = failure.Unhealthy("the drill failed (%s): %s", ids(failures), failures[0].Detail).Next("%s", firstFix(failures))
	}
	d.judge(ctx, err)
	return err
}

// hold holds a time that was measured against its target, if it has one.
func (d *drill) hold(id, name string, m Measure, fix string) {
	value, limit := text.Duration(m.Value()), text.Duration(m.Limit())
	switch {
	case m.Target == nil || m.Seconds == nil:
	case m.Missed():
		d.found(check.Failed(id, "the %s is %s, over the target of %s", name, value, limit).WithFix("%s", fix))
	default:
		d.found(check.Passed(id, "the %s is %s, within the target of %s", name, value, limit))
	}
}

func (d *drill) judge(ctx context.Context, err error) {
	d.Ended = now()
	if err == nil {
		d.Verdict, d.Summary = d.shown()
		return
	}
	d.Verdict, d.Summary, d.Next = Failed, sentence(cloud.Brief(err)), strings.Join(slices.Compact(failure.Steps(err)), " ")
	switch kind := failure.Kind(err); {
	case ctx.Err() != nil:
		d.Verdict = Interrupted
	case d.unimported && errors.Is(kind, failure.ErrRefused):
	case !d.changed && slices.Contains([]error{failure.ErrUsage, failure.ErrRefused, failure.ErrLocked}, kind):
		d.Verdict = Refused
	}
}

// shown words a drill in which nothing failed, and claims no more than its checks showed.
func (d *drill) shown() (verdict, summary string) {
	results := d.Results("")
	skipped := withStatus(results, check.Skipped)
	switch {
	case d.Kind == Live:
		verdict, summary = Passed, "The cluster was restored from a fresh set and verified. "+
			"The write before the set came back, and the write after it did not."
	case slices.ContainsFunc(skipped, func(r check.Result) bool { return r.ID == checkBoot }):
		verdict, summary = Partial, "Volumes could be made from the set. Its data was not read, "+
			"so nothing shows that etcd would start from it."
	default:
		verdict, summary = Passed, "Volumes could be made from the set, "+
			"and etcd's storage engine loaded its data and served it. The running cluster was not touched."
	}
	waived := lists.Filter(results, func(r check.Result) bool { return r.Waived })
	if len(waived) > 0 {
		verdict = Partial
		summary += fmt.Sprintf(" Failed but waived: %s.", ids(waived))
	}
	if len(skipped) > 0 {
		summary += fmt.Sprintf(" Skipped checks: %s.", ids(skipped))
	}
	return verdict, summary
}

// failedBy turns an error into the failure of a check, with the error's next steps or else fix.
func failedBy(id string, err error, fix string) check.Result {
	steps := failure.Steps(err)
	if advice := cloud.Advice(err); advice != "" {
		steps = append(steps, advice)
	}
	if len(steps) > 0 {
		fix = strings.Join(slices.Compact(steps), " ")
	}
	return check.Failed(id, "%s", cloud.Brief(err)).WithFix("%s", fix)
}

func withStatus(results []check.Result, status string) []check.Result {
	return lists.Filter(results, func(r check.Result) bool { return r.Status == status })
}

func ids(results []check.Result) string { return strings.Join(check.IDs(results), ", ") }

func firstFix(failures []check.Result) string {
	return cmp.Or(failures[0].Fix, askDoctor)
}

// sentence makes one of an error's clause, whose first word may be an id that must keep its case.
func sentence(clause string) string {
	first, _, _ := strings.Cut(clause, " ")
	plainWord := first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == ""
	if plainWord && !slices.Contains([]string{"etcd", "kops", "lifeboat"}, first) {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return strings.TrimSuffix(clause, ".") + "."
}
