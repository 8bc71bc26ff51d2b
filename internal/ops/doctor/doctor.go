// Package doctor says what is wrong with a cluster and whether a restore would
// help. It changes nothing, and works with the Kubernetes API down.
package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// The ids of doctor's own checks: one for each cause.
const (
	checkUnfinished = "unfinished-restore"
	checkContext    = "context"
	checkTags       = "volume-tags"
	checkMissing    = "missing-volumes"
	checkDuplicate  = "duplicate-volumes"
	checkMixed      = "mixed-volumes"
	checkRevived    = "revived-volumes"
	checkBlank      = "blank-volumes"
	checkCorrupt    = "corrupt-member"
	checkGroups     = "missing-groups"
	checkImage      = "image"
	checkProfile    = "instance-profile"
	checkLaunchable = "launchable"
	checkScaledDown = "scaled-down"
	checkLaunches   = "failed-launch"
	checkZone       = "zone"
	checkRoute      = "route"
	checkTemplate   = "template-changed"
	checkRecord     = "api-record"
	checkBooting    = "booting"
	checkJoined     = "not-joined"
	checkQuorum     = "quorum"
	checkBackups    = "backups"
	checkArchives   = "archives"
	checkConsole    = "console"
	checkPreflight  = "preflight"
)

var ownIDs = []string{
	checkUnfinished, checkContext, checkTags, checkMissing, checkDuplicate, checkMixed, checkRevived, checkBlank, checkCorrupt, checkGroups,
	checkImage, checkProfile, checkLaunchable, checkScaledDown, checkLaunches, checkZone, checkRoute, checkTemplate,
	checkRecord, checkBooting, checkJoined, checkQuorum, checkBackups,
}

// CheckIDs returns the ids of the checks that can fail, and so be waived.
func CheckIDs() []string {
	symptoms := slices.DeleteFunc(health.CheckIDs(), func(id string) bool { return id == health.CheckVolumes })
	return slices.Concat(ownIDs, symptoms, restore.CheckIDs())
}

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

	next string
}

// Examine diagnoses a cluster. What it finds wrong is in the report, not the error.
func Examine(ctx context.Context, target volumes.Target, options Options) (*Report, error) {
	cluster := open.ViewOf(target)
	waivers, err := parseWaivers(options.SkipChecks)
	if err != nil {
		return nil, err
	}
	s, err := observe(ctx, cluster, options.Access)
	if err != nil {
		return withoutCluster(ctx, cluster, options.Archive, err)
	}
	r := &Report{Cluster: cluster.Name, Region: cluster.AWS.Region, Symptoms: waivers.Apply(s.symptoms()), Latest: s.latest()}
	if r.Latest != nil {
		r.Set = r.Latest.ID
	}
	deleted := s.groupsGone() && errors.Is(s.KopsErr, store.ErrNotFound)
	var known *knownArchive
	var unknown error
	wait.Together(
		func() { known, unknown = findArchive(ctx, cluster, options.Archive, deleted) },
		func() { r.Causes, r.Consoles = s.causes(ctx, options.MaxAge) },
		func() { r.Preflight = waivers.Apply(s.preflight(ctx, options.Access)) },
	)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	r.Causes = withArchives(waivers.Apply(r.Causes), known, unknown)
	r.Verdict, r.Summary = s.judge(slices.Concat(r.Causes, r.Symptoms, r.Preflight))
	if s.markerMissing() && r.Verdict != Restore {
		r.Summary += " Do not run `kops update cluster` while a marker is missing: etcd-manager would then erase the cluster."
	}
	r.next = s.next(r.Verdict)
	if known != nil && r.Verdict != Resume && deleted {
		r.recommendRecovery(known)
	}
	s.dropFixesOfSymptoms(r)
	r.Checks = slices.Concat(r.Causes, r.Symptoms, r.Preflight)
	return r, nil
}

// parseWaivers lets a waiver of the preflight's launch check cover the causes that repeat it.
func parseWaivers(typed []string) (check.Waivers, error) {
	waivers, err := check.ParseWaivers(typed, CheckIDs())
	for _, waiver := range waivers {
		if id, _, _ := strings.Cut(waiver, ":"); id == check.Launch {
			resource := strings.TrimPrefix(waiver, id)
			waivers = append(waivers, checkImage+resource, checkProfile+resource, checkLaunchable+resource)
		}
	}
	return waivers, err
}

// causes runs doctor's own checks.
func (s *examination) causes(ctx context.Context, maxAge time.Duration) ([]check.Result, []Console) {
	var launch, route, record []check.Result
	wait.Together(
		func() { launch = s.launches(ctx) },
		func() { route = s.routes(ctx) },
		func() { record = s.records(ctx) },
	)
	results := slices.Concat(s.unfinished(), s.context(), s.controlFiles(), s.missingGroups(), s.volumes(), s.blank, s.corruptMembers(), launch, route)
	explained := findings(results).failed(checkRoute, checkProfile, checkBlank, checkMixed) || s.volumesLost()
	consoles, unread := s.consoles(ctx)
	return slices.Concat(results, s.template(ctx, explained), record, s.booting(explained), s.joined(), s.quorum(), s.backups(maxAge), unread), consoles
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
	return failure.Unhealthy("doctor found problems: %s", health.Some(ids)).Next("%s", r.next)
}

// notChecked is the result of a check that could not look.
func notChecked(id string, err error) []check.Result {
	return []check.Result{check.Skip(id, "%s", cloud.Brief(err)).WithFix("%s", cloud.Advice(err))}
}
