package history

import (
	"strconv"
	"time"

	"github.com/lifeboat/lifeboat/internal/kops"
)

// SameAccident is how long before a namespace's deletion another still counts as part of
// it. `kubectl delete -f`, Helm and Argo CD delete objects first and the namespace last.
const SameAccident = 5 * time.Minute

// Offer is a command that deals with a burst. It lacks the source, and the flags that open that.
type Offer struct {
	Purpose, Command string
	Flags            []string
	// Decrypts marks a command that needs the keys of encrypted objects.
	Decrypts bool
}

// Offers returns the ways back from a burst in an etcd cluster, mildest first. since is where the search began, or zero.
func (b *Burst) Offers(etcd string, since time.Time) []Offer {
	revision := strconv.FormatInt(b.Before.Revision, 10)
	if etcd != kops.MainEtcd {
		return []Offer{{Purpose: "To see the data just before the largest:", Command: "ls",
			Flags: []string{"--etcd", etcd, "--revision", revision}}}
	}
	restore := Offer{
		Purpose: "To take the whole cluster back to just before the largest, with downtime and without any later write:",
		Command: "restore", Flags: []string{"--revision", revision},
	}
	if len(b.Namespaces) != 1 {
		return []Offer{restore}
	}
	undelete := Offer{
		Purpose: "To bring back what is missing from " + b.Namespaces[0] + ", with no downtime:",
		Command: "undelete", Flags: []string{"-n", b.Namespaces[0]}, Decrypts: true,
	}
	if !since.IsZero() { // The undelete should reach the burst, and little that is older.
		if start := b.Before.Time.Add(-SameAccident); start.After(since) {
			since = start
		}
		undelete.Flags = append(undelete.Flags, "--since", since.UTC().Format(time.RFC3339))
	}
	return []Offer{undelete, restore}
}
