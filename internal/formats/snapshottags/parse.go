package snapshottags

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

// ErrNewer means that a later release of lifeboat wrote the tags.
var ErrNewer = errors.New("this lifeboat cannot read them")

// Parse reads a snapshot's tags. Keys and fields that it does not know are
// ignored. With an error, the stamp holds what could be read, for showing only.
func Parse(all map[string]string) (*Stamp, error) {
	s := &Stamp{Cluster: all[ClusterKey], Set: all[SetKey], Label: getLong(all, labelKey), During: getLong(all, duringKey)}
	s.RetiredBy = getLong(all, retiredKey)
	// A pin that someone set by hand holds, whatever its value.
	_, s.Pinned = all[PinnedKey]
	s.Accepted = all[AcceptedKey] == Yes
	s.Proof = parseProof(all[ProofKey])

	var first error
	for _, tag := range []struct {
		key  string
		read func(value string) error
	}{
		{formatKey, readFormat}, {SetKey, readID}, {timeKey, s.readTime}, {rosterKey, s.readRoster}, {memberKey, s.readMember},
		{orderKey, s.readOrder}, {volumeKey, s.readVolume}, {identityKey, s.readIdentity}, {versionsKey, s.readVersions},
		{copyKey, s.readCopy},
		{importKey, s.readImport},
	} {
		switch err := tag.read(getLong(all, tag.key)); {
		case err == nil || first != nil:
		case errors.Is(err, ErrNewer):
			first = err
		default:
			first = fmt.Errorf("tag %s is malformed: %w", tag.key, err)
		}
	}
	return s, first
}

func readFormat(value string) error {
	switch format, err := strconv.Atoi(value); {
	case err != nil || format < 1:
		return fmt.Errorf("%q is not a format version", value)
	case format > Format:
		return fmt.Errorf("its tags have format %d, and %w", format, ErrNewer)
	}
	return nil
}

func readID(value string) error {
	if !setID.MatchString(value) {
		return fmt.Errorf("%q is not the id of a set", value)
	}
	return nil
}

func parseTime(value string) (time.Time, error) {
	t, err := time.Parse(timeLayout, value)
	if err != nil {
		return t, fmt.Errorf("%q is not a time such as %s", value, timeLayout)
	}
	return t.Truncate(time.Millisecond), nil
}

func (s *Stamp) readTime(value string) (err error) {
	s.Time, err = parseTime(value)
	return err
}

func (s *Stamp) readRoster(value string) error {
	f, err := parseFields(value)
	if err != nil {
		return err
	}
	for etcd, names := range f {
		for name := range strings.SplitSeq(names, ",") {
			if name == "" {
				return fmt.Errorf("it lists a member of %q with no name", etcd)
			}
			s.Roster = append(s.Roster, volumes.Member{Etcd: etcd, Name: name})
		}
	}
	if len(s.Roster) == 0 {
		return errors.New("it lists no member")
	}
	s.Roster = kops.Roster(s.Roster)
	return nil
}

func (s *Stamp) readMember(value string) error {
	s.Member.Etcd, s.Member.Name, _ = strings.Cut(value, "/")
	if !slices.Contains(s.Roster, s.Member) {
		return fmt.Errorf("%q is not a member on the roster", value)
	}
	return nil
}

func (s *Stamp) readOrder(value string) (err error) {
	if s.Order, err = strconv.Atoi(value); err != nil || s.Order < 1 {
		return fmt.Errorf("%q is not a position from 1 up", value)
	}
	return nil
}

func (s *Stamp) readVolume(value string) error {
	f, err := parseFields(value)
	if err != nil {
		return err
	}
	s.Volume = f["id"]
	s.Shape = volumes.Shape{Zone: f["zone"], Type: f["type"], KMSKey: f["key"]}
	if s.Shape.Encrypted, err = strconv.ParseBool(f["encrypted"]); err != nil {
		return errors.New("it does not say whether the volume was encrypted")
	}
	size, sizeErr := f.number("size", 32)
	iops, iopsErr := f.number("iops", 32)
	throughput, throughputErr := f.number("throughput", 32)
	s.Shape.SizeGiB, s.Shape.IOPS, s.Shape.Throughput = int32(size), int32(iops), int32(throughput)
	return cmp.Or(sizeErr, iopsErr, throughputErr)
}

func (s *Stamp) readIdentity(value string) (err error) {
	s.Identity, err = parseFields(value)
	return err
}

func (s *Stamp) readVersions(value string) error {
	f, err := parseFields(value)
	s.Kops, s.Kubernetes, s.Etcd, s.CA = f["kops"], f["kubernetes"], f["etcd"], f["ca"]
	s.Keys = keysIn(f)
	return err
}

func (s *Stamp) readCopy(value string) error {
	f, err := parseFields(value)
	if s.CopiedFrom = f["from"]; s.CopiedFrom == "" {
		return err
	}
	s.Started, err = parseTime(f["started"])
	return err
}
