// Package engine is the contract between the sandbox's masters and what runs etcd for them: a model or the
// real server. An engine knows disks and members. Which disk a master mounts, and whether it starts etcd on
// it, is the sandbox's business.
package engine

import (
	"context"
	"errors"
	"io"

	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

// ErrConflict reports that the condition of a Change did not hold.
var ErrConflict = errors.New("the key is not at the expected revision")

// Engine makes disks and runs members on them.
type Engine interface {
	// NewDisk returns a blank disk.
	NewDisk() Disk
	// DiskOf returns a disk with files in etcd-manager's layout that were written elsewhere.
	DiskOf(Files) (Disk, error)
	// Start runs a member on a formatted disk that this engine made. It does not wait for a quorum.
	Start(Identity, Disk) (Member, error)
}

// State is what etcd-manager's state file says about a disk.
type State struct {
	Etcd      string   // main, events, ...
	Token     string   // names the data; it changes whenever the etcd cluster is created anew
	Version   string   // the etcd version to start
	Nodes     []string // every member's node name, such as etcd-events-a
	Protokube bool     // the older layout, which has no state file
}

// Disk is the content of a volume or a snapshot.
type Disk interface {
	// State returns false for a disk that holds no etcd.
	State() (State, bool)
	// SetState rewrites the state. Under a new token the old data is discarded, and no member may be running.
	SetState(State)
	// Copy captures the disk as a crash at this instant would leave it.
	Copy() (Disk, error)
}

// Identity says as whom a member runs.
type Identity struct {
	Cluster    string       // the kops cluster
	Node       string       // from the volume's tag, such as etcd-events-a
	ClientPort int          // kops's port for this etcd cluster
	ClientsCA  *pki.Keypair // signs the server's certificate and those of its clients
	Joining    bool         // the disk is blank, and a serving member has agreed to Replace this one
}

// Member is a started etcd member.
type Member interface {
	Store
	// Probe returns nil if a write through this member is applied. It changes no key and no revision.
	Probe(context.Context) error
	// Replace removes the named node from the etcd cluster and adds it again, so that it can join blank.
	Replace(ctx context.Context, node string) error
	// Lists reports whether the named node is in the etcd cluster. A member that cannot tell says that it is.
	Lists(ctx context.Context, node string) bool
	// Address returns the host and port at which the member takes clients, or "" if it has none.
	Address() string
	// Stop ends the member. What it held stays on its disk.
	Stop()
}

// Store is the part of etcd's key-value API that the sandbox uses.
type Store interface {
	// List returns the keys under a prefix in order, by a linearizable read, and the store's revision.
	List(ctx context.Context, prefix string) ([]Pair, int64, error)
	// Apply makes one change and returns the revision after it.
	Apply(context.Context, Change) (int64, error)
}

// Pair is a key, its value and the revision of its last change.
type Pair struct {
	Key      string
	Value    []byte
	Revision int64
	// Deleted marks, in a history, the change that deleted the key.
	Deleted bool
}

// Change writes a key or, with a nil Value, deletes it.
type Change struct {
	Key   string
	Value []byte
	// IfRevision, unless nil, is the revision that the key must be at; 0 means absent.
	IfRevision *int64
}

// Files maps slash-separated paths, relative to a volume's root, to their contents.
type Files map[string][]byte

// FileDisk is a disk that holds real files. Modelled disks do not.
type FileDisk interface {
	Disk
	// Edit changes the files of a disk on which no member runs.
	Edit(func(Files))
	// Image returns the files as an ext4 image. A blank disk has an empty one.
	Image() (*io.SectionReader, error)
}

// ModelledDisk is a disk that holds no files, and can say what files would hold.
type ModelledDisk interface {
	Disk
	Summary() Summary
}

// Summary is a disk's data. A blank disk has no Token.
type Summary struct {
	State
	Node     string // the member whose data it is
	Revision int64
	Keys     int
	// Base is the database that the member started from, and History every change since, both oldest first.
	Base, History []Pair
}
