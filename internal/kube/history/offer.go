package history

import (
	"strconv"
	"time"

	"github.com/lifeboat/lifeboat/internal/kops"
)

// Offer is a command that deals with a burst. It lacks the source, and the flags that open that.
type Offer struct {
	Purpose, Command string
	Flags            []string
	// Decrypts marks a command that needs the keys of encrypted objects.
	Decrypts bool
	// Downtime marks one that stops the cluster.
	Downtime bool
}

// Offers returns the ways back from a burst in an etcd cluster, mildest first. since is where the search began, or zero.
func (b *Burst) Offers(etcd string, since time.Time) []Offer {
	revision := strconv.FormatInt(b.Before.Revision, 10)
	if etcd != kops.MainEtcd {
		return []Offer{{Purpose: "To see the data just before the largest burst of deletions:", Command: "ls",
			Flags: []string{"--etcd", etcd, "--revision", revision}}}
	}
	undelete := Offer{
		Purpose: "To undo the largest burst of deletions, with no downtime:",
		Command: "undelete", Flags: scope(b.Namespaces), Decrypts: true,
	}
	if b.followed {
		undelete.Purpose = "To undo the largest burst of deletions, and the later ones, with no downtime:"
	}
	// By itself, undelete takes the last burst, and may read less of the log than this search did.
	if (b.followed || !since.IsZero()) && !b.Began.Time.IsZero() {
		undelete.Flags = append(undelete.Flags, "--since", b.Began.earliest().Format(time.RFC3339))
	}
	return []Offer{undelete, {
		Purpose: "To take the whole cluster back to just before those deletions, with downtime and without any later write:",
		Command: "restore", Flags: []string{"--revision", revision}, Downtime: true,
	}}
}

// Offer returns the revert of this burst and no other, unless its time is not known.
func (b *Overwrites) Offer() (Offer, bool) {
	offer := Offer{Command: "revert", Flags: scope(b.Namespaces), Decrypts: true}
	if b.clusterWide {
		offer.Flags = scope(nil)
	}
	offer.Flags = append(offer.Flags, "--since", b.Began.earliest().Format(time.RFC3339), "--until", b.Ended.latest().Format(time.RFC3339))
	if b.Manager != "" {
		offer.Flags = append(offer.Flags, "--manager", b.Manager)
	}
	return offer, !b.Began.Time.IsZero()
}

func scope(namespaces []string) []string {
	if len(namespaces) == 1 {
		return []string{"-n", namespaces[0]}
	}
	return []string{"-A"}
}

// earliest returns the first second in which the revision may have been written. Of Uncertainty, one second is only rounding.
func (m Moment) earliest() time.Time {
	return m.Time.Add(-time.Duration(max(m.Uncertainty-1, 0)) * time.Second).UTC()
}

// latest returns the last second in which it may have been written.
func (m Moment) latest() time.Time {
	return m.Time.Add(time.Duration(max(m.Uncertainty-1, 0)) * time.Second).UTC()
}
