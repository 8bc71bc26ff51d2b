package fakeaws

import (
	"slices"
	"time"
)

// Call is one attempt at an API call, as hooks and the log see it. Each of the
// SDK's retries is a Call of its own.
type Call struct {
	Time      time.Time
	Region    string
	Service   string // ec2, autoscaling, s3, ebs, rbin, iam, sts or route53
	Action    string // such as CreateVolume or PutObject
	AccessKey string
	// Mutating is true of an action that can change something, unless it is a dry run.
	Mutating bool
	// Params holds the parameters under their wire names, such as VolumeId and
	// Tag.1.Key; for S3, Bucket, Key, If-Match and If-None-Match. Do not modify it.
	Params map[string]string

	// The fields below are not yet set for a Before hook.

	// Applied is true when the call succeeded, whether or not its reply arrived.
	Applied bool
	// Error is the code that the caller got, Disconnect, or empty on success.
	Error string
	// Bytes counts the block data that EBS direct served.
	Bytes int
	// Questions holds what the call asked of its access key's policy, if the key has one.
	Questions []Question
}

// Question is one access that IAM has to decide.
type Question struct {
	Action, Resource string
	// Keys holds the condition keys that the request supplies, in lower case.
	Keys []string
}

// Disconnect is the code of a fault that breaks the connection.
const Disconnect = "Disconnect"

// Error is an error reply. A zero Status means the usual one for Code.
type Error struct {
	Code    string
	Message string
	Status  int

	reason string // EBS direct alone gives one
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Fault is a scripted failure of some calls.
type Fault struct {
	// Action is the action to fail, with * as a wildcard.
	Action string
	// Match, if set, narrows the calls further. It runs under the account's lock.
	Match func(Call) bool
	// Skip is how many matching calls go through first.
	Skip int
	// Times is how many calls fail after those. Zero means all.
	Times int
	// Code is the error code to answer with. Empty means Disconnect.
	Code string
	// Applied lets the call take effect before it fails.
	Applied bool
	// Hang withholds the reply until the caller gives up or the account closes.
	Hang bool

	seen int
}

// Inject adds a scripted fault. Where several apply to a call, the first wins.
func (a *Account) Inject(fault Fault) {
	a.lock()
	defer a.unlock()
	a.faults = append(a.faults, &fault)
}

// ClearFaults removes every scripted fault.
func (a *Account) ClearFaults() {
	a.lock()
	defer a.unlock()
	a.faults = nil
}

// Calls returns the call log, in the order in which the calls ended.
func (a *Account) Calls() []Call {
	a.lock()
	defer a.unlock()
	return slices.Clone(a.calls)
}

// ClearCalls empties the call log.
func (a *Account) ClearCalls() {
	a.lock()
	defer a.unlock()
	a.calls = nil
}
