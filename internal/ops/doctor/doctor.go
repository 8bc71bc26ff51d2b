// Package doctor says what is wrong with a cluster and whether a restore would
// help. It changes nothing, and works with the Kubernetes API down.
package doctor

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// CheckIDs returns the ids of the checks that can fail, and so be waived.
func CheckIDs() []string { return check.In(check.OfCauses | check.OfHealth | check.OfPreflight) }

// Options say how to examine a cluster.
type Options struct {
	Access restore.Access
	// SkipChecks waives failures, each by ID or ID:RESOURCE.
	SkipChecks []string
	// MaxAge fails the check of the backups if the newest set is older. With
	// none, a set older than about a day gets a warning.
	MaxAge time.Duration
	// Archive is the URL of the cluster's archives. With none, lifeboat's store may know it.
	Archive string
}

// Report is a diagnosis.
type Report struct {
	Cluster string  `json:"cluster"`
	Region  string  `json:"region"`
	Verdict Verdict `json:"verdict"`
	// Summary is the verdict and its reason, in a few sentences.
	Summary string `json:"summary"`
	// Set is the id of the set that `restore latest` would take, if there is one.
	Set string `json:"set,omitempty"`
	// Checks holds Causes, Symptoms and Preflight, in that order.
	Checks   []check.Result `json:"checks"`
	Consoles []Console      `json:"consoles"`

	// Causes are doctor's own checks. Symptoms are those that verify makes too, and
	// those of its own that another cause explains.
	Causes, Symptoms, Preflight []check.Result `json:"-"`
	// Latest is the set that Set names.
	Latest *snapshot.Set `json:"-"`

	// Reason is the part of Summary that leaves out the choice of data, and Choice is nil unless a restore is proposed.
	Reason string  `json:"-"`
	Choice *Choice `json:"-"`
	// Steps say what to do.
	Steps Steps `json:"-"`

	// others are the ways on if the steps fail.
	others []string
	outage outage
	// upgrade stands for the failed checks of the templates, if the steps lead back from them.
	upgrade *check.Result
}

// Examine diagnoses a cluster. What it finds wrong is in the report, not the error.
func Examine(ctx context.Context, target volumes.Target, options Options) (*Report, error) {
	cluster := open.ViewOf(target)
	waivers, err := parseWaivers(options.SkipChecks)
	if err != nil {
		return nil, err
	}
	s, err := observe(ctx, cluster, options)
	if err != nil {
		return withoutCluster(ctx, cluster, options.Archive, err)
	}
	r := &Report{Cluster: cluster.Name, Region: cluster.AWS.Region, Symptoms: waivers.Apply(s.symptoms()), Latest: s.selection.Set}
	if r.Latest != nil {
		r.Set = r.Latest.ID
	}
	var coverage check.Result
	wait.Together(
		func() { coverage = disks.Coverage(ctx, cluster) },
		func() { r.Causes, r.Consoles = s.causes(ctx, options.MaxAge) },
		func() { r.Preflight = s.preflight(ctx, options.Access) },
	)
	isCause := func(c check.Result) bool { return c.ID == check.Template }
	r.Causes = append(r.Causes, lists.Filter(r.Preflight, isCause)...)
	r.Preflight = waivers.Apply(slices.DeleteFunc(r.Preflight, isCause))
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	r.Causes = withPrecautions(waivers.Apply(r.Causes), s.archives(), coverage)
	s.findUpgrade(ctx, r.Causes)
	r.Verdict, r.Summary = s.judge(slices.Concat(r.Causes, r.Symptoms, r.Preflight))
	if s.markerMissing() && r.Verdict != Restore {
		r.Summary += " Do not run `kops update cluster` while a marker is missing: etcd-manager would then erase the cluster."
	}
	r.Reason = r.Summary
	if r.Verdict == Restore || s.abrupt {
		s.propose(r)
	}
	if r.Verdict != Resume && s.specGone() {
		s.recommendRecovery(r)
	}
	s.dropFixesOfSymptoms(r)
	s.recommendGoingBack(ctx, r)
	if len(r.Steps) == 0 {
		r.Steps = s.next(r)
	}
	r.Checks = slices.Concat(r.Causes, r.Symptoms, r.Preflight)
	return r, nil
}

// parseWaivers lets a waiver of the preflight's launch check cover the causes that repeat it.
func parseWaivers(typed []string) (check.Waivers, error) {
	waivers, err := check.ParseWaivers(typed, CheckIDs())
	for _, waiver := range waivers {
		if id, _, _ := strings.Cut(waiver, ":"); id == check.Launch {
			resource := strings.TrimPrefix(waiver, id)
			waivers = append(waivers, check.Image+resource, check.Profile+resource, check.Launchable+resource)
		}
	}
	return waivers, err
}

// causes runs doctor's own checks.
func (s *examination) causes(ctx context.Context, maxAge time.Duration) ([]check.Result, []Console) {
	var launch, route, record []check.Result
	wait.Together(
		func() { launch = s.launches(ctx) },
		func() { route = s.Routes(ctx, s.AllGroups) },
		func() { record = s.records(ctx) },
	)
	results := slices.Concat(s.unfinished(), s.context(), s.controlFiles(), s.missingGroups(), s.volumes(), s.blank, s.corruptMembers(), launch, route)
	explained := findings(results).failed(check.Route, check.Profile, check.BlankVolumes, check.MixedVolumes) || s.volumesLost()
	consoles, unread := s.consoles(ctx)
	return slices.Concat(results, record, s.booting(explained), s.joined(), s.quorum(), s.backups(maxAge), unread), consoles
}

// Err returns an error of kind failure.ErrUnhealthy if any check failed.
func (r *Report) Err() error {
	ids := check.IDs(check.Failures(r.Causes))
	if len(ids) == 0 {
		ids = check.IDs(check.Failures(r.Checks))
	}
	if len(ids) == 0 {
		return nil
	}
	next := "Follow the steps above, in their order."
	if len(r.Steps) == 1 {
		next = r.Steps[0].Text
	}
	return failure.Unhealthy("doctor found problems: %s", health.Some(ids)).Next("%s", next).Or(r.others...)
}
