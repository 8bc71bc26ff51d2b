package catalogue

import (
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Args returns the arguments of the restore of a copy. rebuilds says that a restore with no flag is a rebuild.
func (c Copy) Args(rebuilds bool) []string {
	args := c.Source.Args()
	switch {
	case rebuilds || c.Source.Kind != source.Set:
	case c.Use == ByRebuild:
		args = append(args, "--rebuild")
	default:
		for _, member := range c.LeaveOut {
			args = append(args, "--leave-out", member.String())
		}
	}
	return args
}

// NeedsSet reports whether the copy is a volume, of which a set has to be taken first.
func (c Copy) NeedsSet() bool { return c.Survivor != nil && c.Set == nil }

// Line returns the shell line that plans the restore of a copy.
func (c Copy) Line(rebuilds bool, flags ...string) string {
	line := text.Line(slices.Concat([]string{"lifeboat", "restore"}, c.Args(rebuilds), flags)...)
	if c.NeedsSet() { // Validation would fail for the blank members. The command still fails if one has no volume, and has then done enough.
		line = text.Line("lifeboat", "snapshot", "--deep=false", "--label", SurvivorLabel) + "; " + line
	}
	return line
}

// Command returns Line in backticks.
func (c Copy) Command(rebuilds bool, flags ...string) string {
	return "`" + c.Line(rebuilds, flags...) + "`"
}

// Title names a copy in a few words.
func (c Copy) Title() string {
	switch {
	case c.Source.Kind == source.RecycleBin:
		return c.titleOfDeleted()
	case c.NeedsSet():
		return fmt.Sprintf("the volume of member %s, which outlived the quorum", c.Survivor.Member)
	case c.Survivor != nil:
		return fmt.Sprintf("set %s, with the volume that outlived the quorum", c.Set.ID)
	case c.Set != nil:
		return "set " + c.Set.ID
	}
	return c.Source.Words()
}

// Loses says which writes a restore of the copy loses.
func (c Copy) Loses() string {
	if c.Source.Kind == source.RecycleBin || c.Survivor != nil {
		return "only writes that never reached the disk, if any"
	}
	return fmt.Sprintf("everything written after %s (the last %s)", text.Time(c.Time), text.Age(c.Time))
}

// Offer says what a copy is, what it loses and how to restore it, in whole sentences.
// than is the older copy that the operator has in mind, or the zero Copy.
func (c Copy) Offer(than Copy, rebuilds bool) string {
	if c.NeedsSet() {
		return fmt.Sprintf("%s %s saves that data, and shows the plan to restore it.", c.describe(than), c.Command(rebuilds))
	}
	return fmt.Sprintf("%s %s shows the plan for it.", c.describe(than), c.Command(rebuilds))
}

func (c Copy) describe(than Copy) string {
	holder := "etcd-manager holds a backup"
	if c.Source.Kind == source.Archive {
		holder = "There is an archive"
	}
	switch {
	case c.Source.Kind == source.RecycleBin:
		return c.DescribeDeleted()
	case c.Survivor != nil:
		sentence := fmt.Sprintf("Member %s still has its volume, %s, with every write that reached it before the quorum was lost.", c.Survivor.Member, c.Survivor.ID)
		if c.Set != nil {
			sentence += fmt.Sprintf(" Set %s has that data.", c.Set.ID)
		}
		return sentence
	case c.Set != nil:
		return fmt.Sprintf("Set %s has no quorum, but one valid member is enough for a rebuild. It loses only the last %s.", c.Set.ID, text.Age(c.Time))
	case than.Source.IsZero():
		return fmt.Sprintf("%s from %s, which loses the last %s.", holder, text.Time(c.Time), text.Age(c.Time))
	}
	sentence := fmt.Sprintf("%s that is %s newer. It loses less", holder, text.Duration(c.Time.Sub(than.Time)))
	if c.Doubtful {
		sentence += ", unless it already holds the damage"
	}
	if c.Doubtful && than.Source.IsWholeSet() {
		sentence += fmt.Sprintf(": compare them with `%s`", text.Line("lifeboat", "diff", than.Source.Name, c.Source.String()))
	}
	return sentence + "."
}
