package vault

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	writeAnother = "Write another with `lifeboat archive latest --to URL --recipient KEY`."
	findWriter   = "If you did not do this, someone else can write to the bucket: find out who. "
)

// CheckOptions says what to hold a cluster's archives to.
type CheckOptions struct {
	// MaxAge is the greatest age that passes. Zero means UsualAge.
	MaxAge time.Duration
	// Deep downloads the latest archive even if S3 vouches for its content.
	Deep    bool
	Waivers check.Waivers
}

// Report is the verdict on one cluster's archives.
type Report struct {
	Cluster string `json:"cluster"`
	URL     string `json:"url"`
	// Archive is the latest, or nil if none is usable.
	Archive *Archive       `json:"archive,omitempty"`
	Checks  []check.Result `json:"checks"`
}

// Check asks whether a cluster's latest archive is there, fresh, whole and locked. It needs
// no key. If any check fails, it returns the report with an error of kind ErrUnhealthy.
func Check(ctx context.Context, url, cluster string, connect Connect, options CheckOptions) (*Report, error) {
	listing, err := scan(ctx, url, cluster, connect)
	if err != nil {
		return nil, err
	}
	latest, passedOver, err := listing.latest(ctx, time.Time{}, nil)
	if err != nil {
		return nil, err
	}
	checks := []check.Result{check.Failed(check.Archive, "%s has no usable archive", listing.URL).
		WithFix("Add `--archive-to URL --recipient KEY` to the scheduled `lifeboat snapshot`.")}
	if latest != nil {
		if checks, err = latest.judge(ctx, options); err != nil {
			return nil, err
		}
	}
	for _, a := range passedOver {
		checks = append(checks, check.Failed(check.Whole, "%s", a.Problem).On(a.Name()).WithFix(findWriter+writeAnother))
	}
	checks = append(checks, listing.tampering(latest)...)
	report := &Report{Cluster: cluster, URL: listing.URL, Archive: latest, Checks: options.Waivers.Apply(checks)}
	if failed := check.IDs(check.Failures(report.Checks)); len(failed) > 0 {
		return report, failure.Unhealthy("the archives in %s fail these checks: %s", listing.URL, strings.Join(failed, ", ")).
			Next("Apply the fix given with each, or waive one with --skip-check ID.")
	}
	return report, nil
}

func (a *Archive) judge(ctx context.Context, options CheckOptions) ([]check.Result, error) {
	whole, err := a.wholeness(ctx, options.Deep)
	if err != nil {
		return nil, err
	}
	checks := []check.Result{
		check.Passed(check.Archive, "the latest is %s, with %s", a.Name(), text.Count(a.Objects, "object")),
		a.age(cmp.Or(options.MaxAge, UsualAge)), whole, a.locking(ctx),
	}
	if a.Break {
		checks = append(checks, check.Failed(check.Break, "the archive of set %s may hold a disaster: %s", a.Set, format.BreakMeaning).
			WithFix("`lifeboat list --archive URL` shows the archives before it. If the change was intended, run `lifeboat pin latest --accept-break`. "+
				"After that, or after a restore, this check passes with the next archive."))
	}
	return checks, nil
}

// age goes by the data, so archiving an old set again does not make it fresh.
func (a *Archive) age(limit time.Duration) check.Result {
	return check.Fresh(check.Age, "its data", a.Time, limit, "Find out why the scheduled `lifeboat snapshot --archive-to` has stopped or fails. "+writeAnother)
}

// wholeness downloads the archive unless its ETag shows it to be the upload that the index was written for.
func (a *Archive) wholeness(ctx context.Context, deep bool) (check.Result, error) {
	vouched := a.ETag != "" && a.ETag == a.file.ETag
	if vouched && !deep {
		return check.Passed(check.Whole, "it has the size and the ETag that its index gives"), nil
	}
	digest, err := a.digest(ctx)
	switch {
	case cloud.Denied(err) && !vouched:
		return check.Failed(check.Whole, "it is not the upload that its index was written for, and this role may not download it").On(a.Name()).
			WithFix("Run this check with credentials that may read the archive, to compare its SHA-256."), nil
	case err != nil:
		return check.Result{}, err
	case digest != a.SHA256:
		return check.Failed(check.Whole, "its SHA-256 is not the one in its index: it was altered").On(a.Name()).WithFix(findWriter + writeAnother), nil
	}
	return check.Passed(check.Whole, "its %s have the SHA-256 that its index gives", text.Bytes(a.Size)), nil
}

func (a *Archive) digest(ctx context.Context) (string, error) {
	body, err := a.dir.StreamOriginal(ctx, a.file)
	if err != nil {
		return "", err
	}
	defer body.Close()
	return format.Digest(wait.Interrupt(ctx, body.Read))
}

func (a *Archive) locking(ctx context.Context) check.Result {
	const fix = "Keep archives in a bucket with Object Lock, in another account; `lifeboat generate terraform --archive-to URL` writes one."
	switch err := a.ReadLock(ctx); {
	case err != nil:
		return check.Skip(check.Locked, "%s", cloud.Brief(err))
	case a.Lock == nil:
		return check.Warned(check.Locked, "it is not locked: whoever may delete files there can delete it").WithFix(fix)
	case a.Lock.Mode != store.Compliance:
		return check.Warned(check.Locked, "it is locked until %s in %s mode, which an administrator of the bucket can lift", text.Time(a.Lock.Until), a.Lock.Mode).
			WithFix("Write archives with --lock, which uses compliance mode.")
	}
	return check.Passed(check.Locked, "it is locked until %s, and nobody can delete it before", text.Time(a.Lock.Until))
}

// tampering reports attempts that the bucket's versions survived. A lifecycle rule
// deletes old archives too, so a deletion counts only for the latest.
func (l *Listing) tampering(latest *Archive) (found []check.Result) {
	if latest != nil && latest.Hidden {
		found = append(found, check.Failed(check.Whole, "it was overwritten or deleted; the bucket kept its first version, which lifeboat reads").
			On(latest.Name()).WithFix(findWriter+writeAnother))
	}
	overwritten := slices.DeleteFunc(slices.Clone(l.Archives), func(a *Archive) bool {
		return a == latest || !a.file.Replaced && !a.indexFile.Replaced
	})
	if len(overwritten) > 0 {
		found = append(found, check.Warned(check.Whole, "someone wrote over %s; the bucket kept the first versions", text.Count(len(overwritten), "older archive")).
			WithFix(findWriter+"`lifeboat list --archive URL` shows them."))
	}
	return found
}
