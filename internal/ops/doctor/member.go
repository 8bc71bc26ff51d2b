package doctor

import (
	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// damageOf returns the kind of damage that the last read of a member's volume
// found, or "", and whether that is known to last.
func (s *examination) damageOf(member volumes.Member) (kind disk.Kind, lasting bool) {
	v, _ := s.VolumeOf(member, "")
	readings := s.survey.Readings(v.ID)
	if v.ID == "" || len(readings) == 0 || readings[0].Damage == "" {
		return "", false
	}
	kind = readings[0].Damage
	twice := len(readings) > 1 && readings[1].Damage == kind && kind != disk.Alarm
	return kind, twice || kind.Lasting()
}

func (s *examination) isCorrupt(member volumes.Member) bool {
	_, lasting := s.damageOf(member)
	return lasting
}

// mostlyCorrupt reports whether too few members of an etcd cluster are left to fill the corrupt ones.
func (s *examination) mostlyCorrupt(etcd string) bool {
	return s.Inventory != nil && len(s.Members(etcd))-s.Count(etcd, s.isCorrupt) < s.Majority(etcd)
}

// corruptMembers names the volumes in use that a deep read has found corrupt.
func (s *examination) corruptMembers() []check.Result {
	if s.Inventory == nil || s.setsErr != nil {
		return nil // other checks say why
	}
	var found []check.Result
	for _, member := range s.Roster {
		v, _ := s.VolumeOf(member, "")
		kind, lasting := s.damageOf(member)
		if kind == "" || s.blankVolumes[v.ID] {
			continue
		}
		result := check.Failed(check.CorruptMember, "the last deep read found volume %s of member %s corrupt (%s), so etcd may not start from it again", v.ID, member, kind)
		switch {
		case !lasting:
			result.Status = check.Warn
			result = result.WithFix("This kind of damage can pass. Run `lifeboat snapshot`, then `lifeboat doctor` again.")
		case s.mostlyCorrupt(member.Etcd):
			result = result.WithFix("Too few members are intact to fill it, so restart no master. If etcd stops, read the plan that %s prints.", s.restoreCommand())
		default:
			cure := text.Line("lifeboat", "repair", "member", member.String())
			result = result.WithFix("Replace this one member, with no downtime and no loss: `%s` shows the plan.", cure).CuredBy(cure)
		}
		found = append(found, result.On(member.String()))
	}
	return check.Or(found, check.Passed(check.CorruptMember, "no deep read has found a volume in use corrupt"))
}
