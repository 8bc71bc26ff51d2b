package fakeaws

import (
	"slices"
	"strconv"
)

var snapshotKind = &kind[Snapshot]{
	table: func(r *Region) *Table[Snapshot] { return r.Snapshots },
	noun:  "snapshot", idParam: "SnapshotId", prefix: "snap-", set: "snapshotSet", maxPage: 1000,
	missing: "InvalidSnapshot.NotFound", malformed: "InvalidSnapshotID.Malformed",
	tags:  func(s *Snapshot) Tags { return s.Tags },
	write: writeSnapshot,
	filters: map[string]field[Snapshot]{
		"snapshot-id":  one(func(s *Snapshot) string { return s.ID }),
		"volume-id":    one(func(s *Snapshot) string { return s.VolumeID }),
		"status":       one(func(s *Snapshot) string { return s.State }),
		"owner-id":     one(func(s *Snapshot) string { return s.Owner }),
		"description":  one(func(s *Snapshot) string { return s.Description }),
		"encrypted":    one(func(s *Snapshot) string { return strconv.FormatBool(s.Encrypted) }),
		"storage-tier": one((*Snapshot).tier),
	},
}

var lockKind = &kind[Snapshot]{
	table: snapshotKind.table,
	noun:  "snapshot", idParam: "SnapshotId", set: "snapshotSet", maxPage: 1000, missing: snapshotKind.missing,
	listed:  func(s *Snapshot) bool { return s.Lock != "" },
	filters: map[string]field[Snapshot]{"lock-state": one(func(s *Snapshot) string { return s.Lock })},
	write: func(q *request, s *Snapshot) {
		q.out.text("snapshotId", s.ID)
		q.out.text("ownerId", s.Owner)
		q.out.text("lockState", s.Lock)
	},
}

func (s *Snapshot) tier() string {
	if s.Archived {
		return "archive"
	}
	return "standard"
}

// checkUsable says why no volume or copy can be made from a snapshot.
func (s *Snapshot) checkUsable() error {
	switch {
	case s.State != "completed":
		return errorf("IncorrectState", "Snapshot '%s' is in invalid state - %s", s.ID, s.State)
	case s.Archived:
		return errorf("IncorrectState", "Snapshot '%s' is archived. Restore it to the standard tier first.", s.ID)
	}
	return nil
}

func writeSnapshot(q *request, s *Snapshot) {
	w := q.out
	w.text("snapshotId", s.ID)
	w.text("volumeId", s.VolumeID)
	w.number("volumeSize", s.Size)
	w.text("status", s.State)
	w.optional("statusMessage", s.StateMessage)
	w.time("startTime", s.Started)
	if s.State == "completed" {
		w.text("progress", "100%")
	} else {
		w.text("progress", "0%")
	}
	w.text("ownerId", s.Owner)
	w.text("description", s.Description)
	w.boolean("encrypted", s.Encrypted)
	w.optional("kmsKeyId", s.KMSKey)
	w.text("storageTier", s.tier())
	q.writeTags(s.Tags)
}

func describeSnapshots(q *request) error {
	owners := q.in.Texts("Owner")
	if i := slices.Index(owners, "self"); i >= 0 {
		owners[i] = AccountID
	}
	return snapshotKind.describeIf(q, func(s *Snapshot) bool { return owners == nil || slices.Contains(owners, s.Owner) })
}

func deleteSnapshot(q *request) error {
	r := q.region
	s, err := snapshotKind.target(q)
	if err != nil {
		return err
	}
	if err := q.permit(r.snapshotAccess(s)); err != nil {
		return err
	}
	_, backup := s.Tags["aws:backup:source-resource"]
	switch {
	case s.Owner != AccountID:
		return snapshotKind.notFound(s.ID)
	case s.Lock != "" && s.Lock != "expired":
		return errorf("SnapshotLocked", "The snapshot '%s' is locked and cannot be deleted.", s.ID)
	case backup:
		return errorf("InvalidParameterValue", "This snapshot is managed by the AWS Backup service and cannot be deleted via EC2 APIs.")
	case s.State == "pending":
		r.doomed[s.ID] = true
	default:
		r.Snapshots.remove(s.ID)
	}
	q.out.boolean("return", true)
	return nil
}

// snapshotChanged keeps the counts that limits rest on, so that taking a
// snapshot does not cost a walk over all the others.
func (r *Region) snapshotChanged(before, after *Snapshot) {
	if after != nil {
		r.count(after, +1)
		if r.doomed[after.ID] && after.State != "pending" {
			delete(r.doomed, after.ID)
			r.account.after(0, func() { r.Snapshots.remove(after.ID) })
		}
	}
	if before != nil {
		r.count(before, -1)
	}
}

func (r *Region) count(s *Snapshot, n int) {
	r.account.hold(s.Content, n)
	switch {
	case s.copied && s.State == "pending":
		r.copying += n
	case !s.copied && (s.State == "pending" || s.State == "error"):
		r.unfinished[s.VolumeID] += n
	}
}
