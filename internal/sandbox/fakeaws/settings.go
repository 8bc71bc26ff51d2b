package fakeaws

import "time"

// Settings says how an account behaves. The zero value is a kind account in
// which everything takes no time.
type Settings struct {
	// Seed drives ids and every random choice.
	Seed uint64
	// Disks holds what is written on volumes. With none, every disk is blank.
	Disks Disks

	BootTime     time.Duration // an instance is pending
	ShutdownTime time.Duration // an instance is shutting down
	SnapshotTime time.Duration // a snapshot or a copy is pending
	VolumeTime   time.Duration // a volume is being created
	DeleteTime   time.Duration // a volume is being deleted
	DetachTime   time.Duration // a volume is detaching

	// SnapshotInterval is the least time between two snapshots of one volume.
	// Zero means AWS's 15 s; a negative value means no limit.
	SnapshotInterval time.Duration
	// RefuseInitializationRate fails every CreateVolume that asks for a rate.
	RefuseInitializationRate bool

	// NewAddress, if set, gives each new instance its private address. It runs
	// under the account's lock.
	NewAddress func() string

	Unkindness Unkindness
	// NoLog turns the call log off.
	NoLog bool

	// The functions below are called without the account's lock, so they may
	// use the account. They must return for Close to return.

	// OnStart is called, on its own goroutine, when an instance starts running.
	OnStart func(Instance)
	// OnStop is called when an instance that ran has shut down, after its
	// OnStart has returned. Its volumes detach once OnStop returns.
	OnStop func(Instance)
	// OnForceDetach is called when a mounted volume is torn from an instance.
	// The volume becomes available once it returns.
	OnForceDetach func(volume Volume, instanceID string)
	// Before is called before each API call takes effect. An error fails the
	// call with no effect: an *Error is sent as the reply, and any other error
	// breaks the connection.
	Before func(Call) error
	// After is called once each call that Before let through has had its
	// effect, if any. An error replaces the reply, as for Before.
	After func(Call) error
}

// Unkindness is the misbehaviour that AWS allows itself. Each rate is a
// probability per call, from 0 to 1.
type Unkindness struct {
	Throttle     float64 // refused with the service's throttling error
	LostReply    float64 // applied, then a broken connection or a 500
	StaleRead    float64 // EC2 and Auto Scaling answer from the recent past
	EmptyPage    float64 // a page holds nothing but a NextToken
	Shuffle      float64 // a listing comes in random order
	TagConflict  float64 // CreateTags and DeleteTags answer ConcurrentTagAccess
	S3Conflict   float64 // a conditional write answers 409
	CorruptBlock float64 // a block does not match its checksum

	// Streak is how many attempts of one call may fail by chance, so that a test
	// can count on the caller's retries. Zero means all of them.
	Streak int
	// StaleBound is the age of the oldest stale answer. Zero means 5 s.
	StaleBound time.Duration
	// TokenBuckets enforces EC2's documented request rates for each action.
	TokenBuckets bool
	// OpaqueTagValues makes a tag that DeleteTags names without a value match no value in a policy, not even "".
	OpaqueTagValues bool
	// BlockLag is how long after it began a snapshot is unknown to the EBS direct API.
	BlockLag time.Duration
	// RotateBlockTokens makes each listing of a snapshot end the tokens of the listings before it.
	RotateBlockTokens bool
	// MaxPresignedURL, if set, is the longest PresignedUrl that CopySnapshot takes.
	MaxPresignedURL int
	// Latency is added to every call.
	Latency time.Duration
}

func (u Unkindness) staleBound() time.Duration {
	if u.StaleBound > 0 {
		return u.StaleBound
	}
	return 5 * time.Second
}
