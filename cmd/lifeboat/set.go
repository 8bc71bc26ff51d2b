package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// selectSet returns the cluster, and the set that SET names in it.
func (a *app) selectSet(ctx context.Context, selector string, before time.Time) (volumes.Cluster, *snapshot.Set, error) {
	cluster, err := a.cluster(ctx)
	if err != nil {
		return cluster, nil, err
	}
	set, err := reader.Select(ctx, open.ViewOf(cluster), selector, before)
	return cluster, set, err
}

func printSet(out *ui.Printer, set *snapshot.Set) {
	out.Heading("Set %s of %s is %s", set.ID, set.Cluster, set.State)
	out.Fields(
		"Taken", fmt.Sprintf("%s, %s ago", text.Time(set.Time), text.Age(set.Time)),
		"Spread", text.Duration(set.Spread())+" between the members of one etcd cluster",
		"Region", set.Region,
		"Label", set.Label,
		"Retired by", set.RetiredBy,
		"Versions", versionsOf(set),
		"Contents", cmp.Or(verdictWord(set.Verdict), "not checked"),
		"Notes", strings.Join(notesOn(set), ", "))
	out.Gap()
	table := ui.NewTable("MEMBER", "SNAPSHOT", "STATE", "CONTENTS?", "OBJECTS?", "VOLUME?", "ZONE?")
	for _, s := range set.Snapshots {
		state, objects := s.State, ""
		if s.Archived {
			state = "archived"
		}
		if s.Verdict == snapshot.Sound {
			objects = fmt.Sprint(s.Objects)
		}
		table.Row(s.String(), s.SnapshotID, state, cmp.Or(s.Damage, verdictWord(s.Verdict)), objects, s.VolumeID, s.Shape.Zone)
	}
	for _, member := range set.Missing() {
		table.Row(member.String(), "", "missing")
	}
	out.Table(table)
	printWarnings(out, warningsOn(set))
}

func versionsOf(set *snapshot.Set) string {
	etcd := ""
	if len(set.Snapshots) > 0 {
		etcd = set.Snapshots[0].EtcdVersion
	}
	var known []string
	for _, pair := range [][2]string{{"kops", set.KopsVersion}, {"Kubernetes", set.KubernetesVersion}, {"etcd", etcd}} {
		if pair[1] != "" {
			known = append(known, pair[0]+" "+pair[1])
		}
	}
	return strings.Join(known, ", ")
}

// verdictWord returns the word for a verdict, or "" if there is none.
func verdictWord(verdict string) string {
	return map[string]string{snapshot.Sound: "valid", snapshot.Unsound: "corrupt"}[verdict]
}

// notesOn returns what sets a set apart, in a word or two each.
func notesOn(set *snapshot.Set) []string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(set.Break != "", "BREAK")
	note(set.Problem != "", "unreadable")
	note(slices.ContainsFunc(set.Snapshots, func(s snapshot.Snapshot) bool { return s.Archived }), "archived")
	note(set.Pinned, "pinned")
	note(set.Adopted, "adopted")
	note(set.Import != nil, "imported")
	note(set.RetiredBy != "", "retired volumes")
	note(set.During != "", "mid-restore")
	note(set.CopiedFrom != "", "from "+set.CopiedFrom)
	return notes
}

func warningsOn(set *snapshot.Set) []string {
	var warnings []string
	if set.Break != "" {
		warnings = append(warnings,
			fmt.Sprintf("set %s may hold a disaster: %s. The last set before it is %s.", set.ID, set.Break, set.BeforeBreak))
	}
	if set.Problem != "" {
		warnings = append(warnings, fmt.Sprintf("set %s: %s", set.ID, set.Problem))
	}
	for _, s := range set.Snapshots {
		if s.StateMessage != "" {
			warnings = append(warnings, fmt.Sprintf("set %s: snapshot %s of %s: %s", set.ID, s.SnapshotID, s.Member, s.StateMessage))
		}
	}
	return warnings
}
