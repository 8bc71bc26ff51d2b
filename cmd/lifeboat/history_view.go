package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

const (
	// burstsShown is how many of the largest bursts are printed.
	burstsShown = 5
	// rowsPerTable bounds the rows that are held in memory to be lined up.
	rowsPerTable = 10_000
)

type historyView struct {
	*history.Summary
	// source is the words that name the source in the commands that it offers.
	source []string
	// words are the kinds and names that were asked for.
	words []string
	opts  historyOptions
}

func (v historyView) printHeading(out *ui.Printer) {
	out.Heading("%s in %s", text.Count(v.Count(), "change"), v.Source)
	out.Fields(
		"After", fmt.Sprintf("revision %d, written %s", v.From.Revision, v.From.When()),
		"Up to", fmt.Sprintf("revision %d, written %s", v.To.Revision, v.To.When()),
	)
	out.Gap()
}

func (v historyView) printTotals(out *ui.Printer) {
	table := ui.NewTable("RESOURCE", "CREATED", "UPDATED", "DELETED")
	for _, total := range v.Resources {
		table.Row(total.Resource, strconv.Itoa(total.Created), strconv.Itoa(total.Updated), strconv.Itoa(total.Deleted))
	}
	if len(v.Resources) > 0 {
		out.Table(table)
	}
}

func (v historyView) printChanges(ctx context.Context, out *ui.Printer, reader *history.Reader) error {
	var table *ui.Table
	rows, total := 0, v.Count()
	return reader.Each(ctx, func(c history.Change) error {
		if rows%rowsPerTable == 0 {
			table = ui.NewTable("REVISION", "TIME (UTC)", "±", "ACTION", "OBJECT", "WRITER")
		}
		table.Row(strconv.FormatInt(c.Revision, 10), timeCell(c.Moment), uncertaintyCell(c.Moment), string(c.Action), c.Title(), cmp.Or(c.Manager, "-"))
		if rows++; rows%rowsPerTable == 0 || rows == total {
			out.Table(table)
		}
		return out.Err()
	})
}

// printBursts shows the largest bursts, and the ways back from them: first those with no downtime.
func (v historyView) printBursts(out *ui.Printer) {
	offers := slices.Concat(v.printDeletions(out), v.printOverwrites(out))
	for _, downtime := range []bool{false, true} {
		for _, offer := range lists.Filter(offers, func(offer history.Offer) bool { return offer.Downtime == downtime }) {
			words := slices.Concat([]string{"lifeboat", offer.Command}, v.source, offer.Flags)
			if offer.Decrypts {
				words = append(words, v.opts.encryptionFlag()...)
			}
			out.Paragraph("%s", offer.Purpose)
			out.Command(text.Line(words...))
		}
	}
}

func (v historyView) printDeletions(out *ui.Printer) []history.Offer {
	bursts := v.Largest(burstsShown)
	if len(bursts) == 0 {
		return nil
	}
	out.Heading("Bursts of deletions, largest first (%d of %d)", len(bursts), len(v.Bursts))
	table := ui.NewTable("BEGAN (UTC)", "±", "REVISION BEFORE", "DELETED")
	for _, burst := range bursts {
		table.Row(timeCell(burst.Began), uncertaintyCell(burst.Began), strconv.FormatInt(burst.Before.Revision, 10),
			describeObjects(burst.Deleted, burst.Namespaces, burst.Resources))
	}
	out.Table(table)
	out.Gap()
	switch largest := bursts[0]; {
	case largest.BeganEarlier:
		out.Warning("a namespace was already being deleted at revision %d. Pass an earlier --since to find where that began.",
			largest.Before.Revision)
	case largest.Unreadable:
		out.Warning("a Namespace cannot be read, so its deletion may have begun before revision %d, "+
			"and going back to there would repeat it. "+
			"It may be encrypted at rest. %s", largest.Before.Revision, inspect.EncryptionHint)
	default:
		return largest.Offers(v.opts.etcdName(), v.opts.since)
	}
	return nil
}

func (v historyView) printOverwrites(out *ui.Printer) (offers []history.Offer) {
	bursts := v.LargestOverwrites(burstsShown)
	if len(bursts) == 0 {
		return nil
	}
	out.Heading("Bursts of overwrites, largest first (%d of %d)", len(bursts), len(v.Overwrites))
	table := ui.NewTable("BEGAN (UTC)", "±", "WRITER", "OVERWRITTEN")
	for _, burst := range bursts {
		table.Row(timeCell(burst.Began), uncertaintyCell(burst.Began), cmp.Or(burst.Manager, "?"),
			describeObjects(burst.Overwritten, burst.Namespaces, burst.Resources))
		// Everyday writes get no command beside that of a bad sync, where they could be pasted by mistake.
		large := 4*burst.Overwritten >= bursts[0].Overwritten
		if offer, ok := burst.Offer(); ok && large && !burst.Unreadable && v.opts.etcdName() == kops.MainEtcd {
			offer.Purpose = fmt.Sprintf("To undo what %s wrote at %s, with no downtime:", cmp.Or(burst.Manager, "anyone"), text.Time(burst.Began.Time))
			offer.Flags = slices.Concat(v.words, offer.Flags)
			offers = append(offers, offer)
		}
	}
	out.Table(table)
	out.Gap()
	if slices.ContainsFunc(v.Overwrites, func(burst *history.Overwrites) bool { return burst.Unreadable }) {
		out.Warning("some overwritten objects cannot be read, so their writer is not known. They may be encrypted at rest. %s", inspect.EncryptionHint)
	}
	return offers
}

// describeObjects counts those of a burst, as in "12 objects in shop (configmaps 9, secrets 3)".
func describeObjects(total int, namespaces []string, byResource map[string]int) string {
	const most = 3
	what := text.Count(total, "object")
	if n := len(namespaces); n > most {
		what += " in " + text.Count(n, "namespace")
	} else if n > 0 {
		what += " in " + strings.Join(namespaces, ", ")
	}
	resources := slices.SortedFunc(maps.Keys(byResource), func(a, b string) int {
		return cmp.Or(cmp.Compare(byResource[b], byResource[a]), cmp.Compare(a, b))
	})
	var counts []string
	for _, resource := range resources[:min(most, len(resources))] {
		counts = append(counts, fmt.Sprintf("%s %d", resource, byResource[resource]))
	}
	if len(resources) > most {
		counts = append(counts, "...")
	}
	return fmt.Sprintf("%s (%s)", what, strings.Join(counts, ", "))
}

func timeCell(m history.Moment) string { return strings.TrimSuffix(text.Time(m.Time), " UTC") }

func uncertaintyCell(m history.Moment) string {
	if m.Uncertainty == 0 {
		return "?"
	}
	return text.Duration(time.Duration(m.Uncertainty) * time.Second)
}
