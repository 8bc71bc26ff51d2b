package fakeaws

import (
	"cmp"
	"time"
)

// EC2's limits on snapshots in progress.
const (
	snapshotInterval = 15 * time.Second
	maxUnfinished    = 5
	maxCopying       = 20
)

// upload is the latest snapshot of a volume.
type upload struct{ started, ends time.Time }

func createSnapshot(q *request) error {
	r := q.region
	tags, tagErr := q.tagsOnCreate("snapshot")
	v, err := volumeKind.target(q)
	if err := cmp.Or(tagErr, err); err != nil {
		return err
	}
	if err := q.permit(append(q.creation(r.snapshotAccess(&Snapshot{ID: "*"}), tags), r.volumeAccess(v))...); err != nil {
		return err
	}
	if err := r.checkSnapshotLimits(v); err != nil {
		return err
	}
	s := r.Snapshots.add(Snapshot{
		VolumeID: v.ID, Size: v.Size, State: "pending", KMSKey: v.KMSKey,
		Description: q.in.Text("Description"), Tags: tags,
	})
	// A snapshot cannot complete before an earlier one of the same volume.
	takes := max(q.account.settings.SnapshotTime, time.Until(r.uploads[v.ID].ends))
	r.uploads[v.ID] = upload{s.Started, s.Started.Add(takes)}
	writeSnapshot(q, s)

	var content Content
	q.withDisks(nil, func(disks Disks) (err error) {
		content, err = disks.Capture(v.clone())
		return err
	}, func(err error) {
		failure := v.SnapshotFailure
		if err != nil {
			failure, content = err.Error(), nil
		}
		r.Snapshots.edit(s.ID, func(s *Snapshot) { s.Content = content })
		r.finishSnapshot(s.ID, takes, failure)
	})
	return nil
}

func (r *Region) checkSnapshotLimits(v *Volume) error {
	limit := maxUnfinished
	if v.Type == "st1" || v.Type == "sc1" {
		limit = 1
	}
	switch {
	case v.State != "available" && v.State != "in-use":
		return errorf("IncorrectState", "The volume '%s' is '%s'.", v.ID, v.State)
	case time.Since(r.uploads[v.ID].started) < cmp.Or(r.account.settings.SnapshotInterval, snapshotInterval):
		return errorf("SnapshotCreationPerVolumeRateExceeded", "The maximum per volume CreateSnapshot request rate has been exceeded. Use an increasing or variable sleep interval between requests.")
	case r.unfinished[v.ID] >= limit:
		return errorf("ConcurrentSnapshotLimitExceeded", "Maximum allowed in-progress snapshots for a single volume exceeded.")
	}
	return nil
}

// finishSnapshot ends a pending snapshot after a delay, in error if there is a failure.
func (r *Region) finishSnapshot(id string, delay time.Duration, failure string) {
	r.account.after(delay, func() {
		r.Snapshots.edit(id, func(s *Snapshot) {
			switch {
			case s.State != "pending":
			case failure != "":
				s.State, s.StateMessage = "error", failure
			default:
				s.State = "completed"
			}
		})
	})
}

func copySnapshot(q *request) error {
	r, from := q.region, q.account.region(q.in.Text("SourceRegion"))
	tags, tagErr := q.tagsOnCreate("snapshot")
	source, err := snapshotKind.find(q, from, q.in.Text("SourceSnapshotId"))
	if err := cmp.Or(tagErr, err); err != nil {
		return err
	}
	key, err := q.keyOfCopy(from, source)
	if err != nil {
		return err
	}
	// IAM does not see the tags of a copy's source.
	reading := access{arn: from.snapshotAccess(source).arn, keys: map[string]string{"ec2:Owner": source.Owner}}
	if err := q.permit(append(q.creation(r.snapshotAccess(&Snapshot{ID: "*"}), tags), reading)...); err != nil {
		return err
	}
	if err := source.checkUsable(); err != nil {
		return err
	}
	if most := q.account.settings.Unkindness.MaxPresignedURL; most > 0 && len(q.in.Text("PresignedUrl")) > most {
		return errorf("InvalidParameterValue", "The parameter PresignedUrl is longer than %d characters.", most)
	}
	if r.copying >= maxCopying {
		return errorf("ResourceLimitExceeded", "Too many snapshot copies in progress. The limit is %d for this destination region.", maxCopying)
	}
	s := r.Snapshots.add(Snapshot{
		Size: source.Size, State: "pending", KMSKey: key, Content: source.Content,
		Description: q.in.Text("Description"), Tags: tags, copied: true,
	})
	failure := ""
	if !q.canEncrypt(from, source.KMSKey, key) || !q.canUseKey(r, key, "GenerateDataKey") {
		failure = "Given key ID is not accessible"
	}
	r.finishSnapshot(s.ID, q.account.settings.SnapshotTime, failure)
	q.out.text("snapshotId", s.ID)
	q.writeTags(tags)
	return nil
}

// keyOfCopy returns a copy's key. Keys are regional, so an encrypted source
// passes its own on only within its region.
func (q *request) keyOfCopy(from *Region, source *Snapshot) (string, error) {
	r, inherited := q.region, source.KMSKey
	if q.in.Get("Encrypted") != nil && !q.in.Bool("Encrypted") {
		return "", errorf("InvalidParameterValue", "Encrypted cannot be set to false.")
	}
	if source.Encrypted && from != r {
		inherited = r.ManagedKey()
		if r.encryptByDefault {
			inherited = cmp.Or(r.defaultKey, inherited)
		}
	}
	return q.keyFor(inherited)
}
