// Package volumes finds the etcd volumes of a kops cluster on AWS and says
// which member each belongs to. It also holds the Cluster that the packages
// snapshot and restore work on.
//
// An error from any of the three packages may have a method NextStep() string,
// which says what the operator should do about it.
package volumes

import (
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// The kinds of error, for errors.Is.
var (
	// ErrUsage marks options that cannot be understood.
	ErrUsage = failure.ErrUsage
	// ErrRefused marks a request that was not carried out. Nothing was changed.
	ErrRefused = failure.ErrRefused
	// ErrLocked marks a run that found another one holding the cluster's lock.
	ErrLocked = failure.ErrLocked
	// ErrUnhealthy marks a check that found a problem or could not show health.
	ErrUnhealthy = failure.ErrUnhealthy
)

// Cluster says which kops cluster to work on and how to reach it.
type Cluster struct {
	// Name is the cluster's full name. It is matched exactly.
	Name string
	// AWS gives credentials, and the region of the cluster.
	AWS aws.Config
	// State is the URL of the kops state store. Snapshots can do without it.
	State string
	// Store is where lifeboat keeps manifests, journals and the lock: an s3://
	// or file:// URL, under which each cluster has a directory. The default is
	// <State>/lifeboat.
	Store string
	// Progress, if set, is told what is going on. It may be called from several
	// goroutines at once.
	Progress func(Event)
}

// Target is what a function works on: a Cluster, or one that lifeboat has opened.
type Target interface{ Address() Cluster }

// Address makes a Cluster a Target.
func (c Cluster) Address() Cluster { return c }

// Event is news from a running operation.
type Event struct {
	// Step names the stage of the work, such as "stage" or "verify".
	Step    string
	Message string
	// Done and Total measure the step where Total is not zero.
	Done, Total int
	// Warning marks a message that the operator should not miss.
	Warning bool
}
