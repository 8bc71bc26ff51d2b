package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
)

const (
	elsewhere = "write a spec in another with `kops create cluster`, without --yes, and run `lifeboat recover ARCHIVE --identity FILE` there."
	breakIn   = "If someone broke in, use another account and an archive from before that (--before), and replace every key before `kops update cluster`."
)

// readArchives finds the latest archive. If that is a break and an archive may be needed, it finds the earlier ones too.
func (s *examination) readArchives(ctx context.Context, url string) error {
	err := s.survey.ReadArchive(ctx, url)
	needed := s.specGone() || len(check.Failures(s.Checks)) > 0
	if err != nil || url == "" || !needed || !s.survey.Archives[0].Break {
		return err
	}
	return s.survey.ReadEarlierArchives(ctx, url)
}

func (s *examination) specGone() bool {
	return errors.Is(s.KopsErr, store.ErrNotFound) || errors.Is(s.KopsErr, store.ErrNoStore)
}

// withPrecautions adds the checks of what guards against the next disaster. During this one, their fixes can wait.
func withPrecautions(causes []check.Result, precautions ...check.Result) []check.Result {
	if len(check.Failures(causes)) > 0 {
		for i := range precautions {
			precautions[i].Fix = ""
		}
	}
	return append(causes, precautions...)
}

// archives only warns: `check --archive` is what holds archives to a limit.
func (s *examination) archives() check.Result {
	switch err := s.archiveErr; {
	case errors.Is(err, failure.ErrRefused):
		return check.Warned(check.Archives, "no archive is known: %s", cloud.Brief(err)).WithFix("%s", strings.Join(failure.Steps(err), " "))
	case err != nil:
		return health.NotChecked(check.Archives, err)[0]
	case len(s.survey.Archives) == 0:
		return check.Warned(check.Archives, "no archive is known, so the cluster's keys would be lost with its kops state store, region or account").
			WithFix("Add `--archive-to URL --recipient KEY` to the scheduled `lifeboat snapshot`. If there are archives, pass --archive URL.")
	}
	const fix = "Find out why the scheduled `lifeboat snapshot --archive-to` stopped."
	newest := s.survey.Archives[0]
	result := check.Fresh(check.Archives, "the newest archive that is known, "+newest.URL+",", newest.Time, vault.UsualAge, fix)
	if result.Status == check.Fail {
		result.Status = check.Warn
	}
	return result
}

// recommendRecovery gives the verdict on a cluster that is gone from the kops state store, if it has an archive.
func (s *examination) recommendRecovery(r *Report) {
	archives := lists.Filter(s.copies, func(c catalogue.Copy) bool { return c.Source.Kind == source.Archive })
	if len(archives) == 0 {
		return
	}
	best, good := catalogue.Best(archives)
	caution := ""
	if !good {
		best, caution = archives[0], "Every archive may hold the disaster: most of etcd's data was deleted or reset before them. "
	} else if archives[0].Broken {
		caution = "Later archives may hold the disaster: most of etcd's data was deleted or reset before them. "
	}
	command := text.Line(append([]string{"lifeboat", "recover"}, best.Source.Args()...)...)
	gone := check.Failed(check.MissingGroups, "the cluster has no master group in %s, and the kops state store does not have it", r.Region)
	r.Summary = fmt.Sprintf("The cluster was deleted, and an archive of %s ago brings back its spec, keys and data. %sMake sure that its bucket is yours. "+
		"If its volumes or a newer set are left, prefer their data. Load balancers do not come back, and the pods' disks only if the Recycle Bin has them. %s",
		text.Age(best.Time), caution, breakIn)
	if len(s.Groups) > 0 {
		gone = check.Failed(check.ControlFiles, "the kops state store does not have the cluster, so no new master can boot, and etcd-manager may erase etcd")
		r.Summary = fmt.Sprintf("The cluster's spec and keys are gone from the kops state store, and an archive of %s ago brings them back with no downtime. %s"+
			"Until then, replace no master and do not run kops.", text.Age(best.Time), caution)
	}
	gone = gone.WithFix("Check --state first. If it is right, recover the spec and keys. That prints the commands which follow.")
	r.Causes = append([]check.Result{gone}, slices.DeleteFunc(r.Causes, func(c check.Result) bool { return c.ID == gone.ID })...)
	r.Verdict, r.Reason, r.Choice, r.others = Recover, r.Summary, nil, nil
	r.Steps = Steps{run("Read the plan, with the file of your private key: %s", command)}
}

// withoutCluster is the diagnosis when cause kept doctor from seeing the cluster at all.
func withoutCluster(ctx context.Context, cluster *open.View, url string, cause error) (*Report, error) {
	switch {
	case ctx.Err() != nil:
		return nil, cause
	case cloud.Transient(cause):
		return nil, failure.New("%w", cause).Or(fmt.Sprintf("If the region %s is lost, %s", cluster.AWS.Region, elsewhere))
	case cloud.Unauthenticated(cause):
		return nil, failure.New("%w", cause).Or("If the account is lost, " + elsewhere + " " + breakIn)
	case !errors.Is(cause, failure.ErrRefused):
		return nil, cause
	}
	s := &examination{Report: &health.Report{State: cluster.Read(ctx, open.Spec)}}
	if !s.specGone() {
		return nil, cause
	}
	s.survey, _ = reader.NewSurvey(ctx, s.State) // There are no sets.
	if err := s.readArchives(ctx, url); err != nil && url != "" {
		return nil, fmt.Errorf("%s, and %w", cloud.Brief(cause), err)
	}
	if s.copies = s.survey.Copies(); len(s.copies) == 0 { // cause says more than why lifeboat's store has no note.
		return nil, failure.Refused("%w", cause).Next("If the cluster was deleted and has archives, run `lifeboat doctor --archive URL`.")
	}
	r := &Report{Cluster: cluster.Name, Region: cluster.AWS.Region}
	s.recommendRecovery(r)
	r.Checks = r.Causes
	return r, nil
}
