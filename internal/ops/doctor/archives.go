package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
)

const (
	elsewhere = "write a spec in another with `kops create cluster`, without --yes, and run `lifeboat recover ARCHIVE --identity FILE` there."
	breakIn   = "If someone broke in, use another account and an archive from before that (--before), and replace every key before `kops update cluster`."
)

// knownArchive is the newest archive that doctor knows of.
type knownArchive struct {
	// url is its own, or that of its directory and /latest.
	url  string
	time time.Time
	// broken means that it was made after a break. beforeBreak is then the newest one that was not, if there is one.
	broken      bool
	beforeBreak *knownArchive
}

// findArchive looks at url or, with none, at the note in lifeboat's store. It returns nil if there is no such note.
// It looks for beforeBreak only if the cluster is deleted, since that reads every index.
func findArchive(ctx context.Context, cluster *open.View, url string, deleted bool) (*knownArchive, error) {
	if url == "" {
		pointer, err := vault.Known(ctx, cluster)
		if pointer == nil {
			return nil, err
		}
		return &knownArchive{url: pointer.URL + "/latest", time: pointer.Time}, nil
	}
	connect := func() (aws.Config, error) { return cluster.AWS, nil }
	query := vault.Query{Name: strings.TrimSuffix(url, "/") + "/latest", Cluster: cluster.Name, Home: cluster}
	latest, err := vault.Find(ctx, query, connect, progress.To(nil, ""))
	if err != nil {
		return nil, err
	}
	if !latest.Break {
		return &knownArchive{url: latest.URL, time: latest.Time}, nil
	}
	known := &knownArchive{url: query.Name, time: latest.Time, broken: true} // By this name, recover refuses it.
	if !deleted {
		return known, nil
	}
	listing, err := vault.List(ctx, url, cluster.Name, connect)
	if err != nil {
		return nil, err
	}
	if good, found := lists.Find(listing.Archives, func(a *vault.Archive) bool { return a.Problem == "" && !a.Break }); found {
		known.beforeBreak = &knownArchive{url: good.URL, time: good.Time}
	}
	return known, nil
}

// withArchives adds the check of the archives. Its fix can wait while something has failed, and would distract.
func withArchives(causes []check.Result, known *knownArchive, err error) []check.Result {
	result := archives(known, err)
	if len(check.Failures(causes)) > 0 {
		result.Fix = ""
	}
	return append(causes, result)
}

// archives only warns: `check --archive` is what holds archives to a limit.
func archives(known *knownArchive, err error) check.Result {
	switch {
	case errors.Is(err, failure.ErrRefused):
		return check.Warned(checkArchives, "no archive is known: %s", cloud.Brief(err)).WithFix("%s", strings.Join(failure.Steps(err), " "))
	case err != nil:
		return notChecked(checkArchives, err)[0]
	case known == nil:
		return check.Warned(checkArchives, "no archive is known, so the cluster's keys would be lost with its kops state store, region or account").
			WithFix("Add `--archive-to URL --recipient KEY` to the scheduled `lifeboat snapshot`. If there are archives, pass --archive URL.")
	case time.Since(known.time) > vault.UsualAge:
		return check.Warned(checkArchives, "the newest archive that is known, %s, is %s old", known.url, text.Age(known.time)).
			WithFix("Find out why the scheduled `lifeboat snapshot --archive-to` stopped.")
	}
	return check.Passed(checkArchives, "the newest archive that is known, %s, is %s old", known.url, text.Age(known.time))
}

// recommendRecovery gives the verdict on a cluster that is gone from its region and from the kops state store.
func (r *Report) recommendRecovery(known *knownArchive) {
	caution := ""
	if known.beforeBreak != nil {
		known = known.beforeBreak
		caution = "Later archives may hold the disaster: most of etcd's data was deleted or reset before them. "
	} else if known.broken {
		caution = "Every archive may hold the disaster: most of etcd's data was deleted or reset before them. "
	}
	command := "`" + text.Line("lifeboat", "recover", known.url, "--identity", "FILE") + "`"
	gone := check.Failed(checkGroups, "the cluster has no master group in %s, and the kops state store does not have it", r.Region).
		WithFix("Check --state first. If it is right: (1) %s, with --yes. (2) %s. (3) The restore that recover prints.", command, kops.Update())
	r.Causes = append([]check.Result{gone}, slices.DeleteFunc(r.Causes, func(c check.Result) bool { return c.ID == checkGroups })...)
	r.Verdict = Recover
	r.Summary = fmt.Sprintf("The cluster was deleted, and an archive of %s ago brings back its spec, keys and data. %sMake sure that its bucket is yours. "+
		"If its volumes or a newer set are left, prefer their data. Persistent volumes and load balancers do not come back. %s",
		text.Age(known.time), caution, breakIn)
	r.next = "Read the plan that " + command + " prints."
}

// withoutCluster is the diagnosis when cause kept doctor from seeing the cluster at all.
func withoutCluster(ctx context.Context, cluster *open.View, url string, cause error) (*Report, error) {
	switch {
	case ctx.Err() != nil:
		return nil, cause
	case cloud.Transient(cause):
		return nil, failure.New("%w", cause).Next("If the region %s is lost, "+elsewhere, cluster.AWS.Region)
	case cloud.Unauthenticated(cause):
		return nil, failure.New("%w", cause).Next("If the account is lost, %s %s", elsewhere, breakIn)
	case !errors.Is(cause, failure.ErrRefused):
		return nil, cause
	}
	_, err := cluster.Spec(ctx)
	if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrNoStore) {
		return nil, cause
	}
	known, err := findArchive(ctx, cluster, url, true)
	if err != nil && url != "" {
		return nil, fmt.Errorf("%s, and %w", cloud.Brief(cause), err)
	}
	if known == nil { // cause says more than why lifeboat's store has no note.
		return nil, failure.Refused("%w", cause).Next("If the cluster was deleted and has archives, run `lifeboat doctor --archive URL`.")
	}
	r := &Report{Cluster: cluster.Name, Region: cluster.AWS.Region}
	r.recommendRecovery(known)
	r.Checks = r.Causes
	return r, nil
}
