package rebuild

import (
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Notes says what each etcd cluster gets, what is changed in its data, and how much is uploaded.
func (i *Import) Notes() []string {
	notes := slices.Concat(i.Routine(), i.fallbacks)
	for _, etcd := range i.etcds {
		data := i.contents[etcd.name]
		if data.alarmed {
			notes = append(notes, fmt.Sprintf("The data of etcd cluster %s had an alarm, which is cleared.", etcd.name))
		}
		if data.hadAuth {
			notes = append(notes, fmt.Sprintf("The data of etcd cluster %s had authentication on, which would lock out the API server. "+
				"It is turned off, and the users and roles stay. Clients still need a certificate.", etcd.name))
		}
	}
	if i.Earlier != nil {
		return append(notes, fmt.Sprintf("Set %s was imported from the same data, so nothing is uploaded.", i.Earlier.ID))
	}
	return append(notes, fmt.Sprintf("Before the downtime, this uploads about %s for %s.", text.Bytes(i.uploadSize()), text.Count(len(i.members), "member")))
}

// Routine returns those of the Notes that say only what was asked for.
func (i *Import) Routine() []string {
	first := fmt.Sprintf("etcd cluster %s gets %s, as of %s: %s in %s.",
		i.source.EtcdName(), i.primary.origin(), text.Time(i.primary.time), text.Count(i.primary.objects, "object"), text.Bytes(i.primary.size))
	notes := append([]string{first}, i.notes...)
	if k := i.main().kept; len(k.workers) > 0 {
		notes = append(notes, fmt.Sprintf("The Nodes and disk attachments of %s are kept as they are in %s.", text.Count(len(k.workers), "running worker"), k.from))
	}
	return notes
}

// noteOther says what an etcd cluster gets that the source was not named for.
func (i *Import) noteOther(etcd string, found *content, passedOver []error) {
	note := fmt.Sprintf("etcd cluster %s gets %s", etcd, found.origin())
	if !found.time.IsZero() {
		note += ", as of " + text.Time(found.time)
	}
	if len(passedOver) > 0 {
		note += ": " + cloud.Brief(passedOver[0])
	}
	if whole := i.source.IsWholeSet() || i.source.Kind == source.Archive; len(passedOver) > 0 || !whole {
		i.fallbacks = append(i.fallbacks, note+".")
	} else {
		i.notes = append(i.notes, note+".")
	}
}
