package fakeaws

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/policy"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/wildcard"
)

// KeyState says whether an access key works.
type KeyState int

// The states of an access key. A key that was never mentioned is valid.
const (
	KeyValid KeyState = iota
	KeyExpired
	KeyInvalid
)

type accessKey struct {
	state  KeyState
	policy *policy.Policy
	denied wildcard.Set
}

func (a *Account) editKey(id string, change func(*accessKey)) {
	a.lock()
	defer a.unlock()
	key := a.keys[id]
	change(&key)
	a.keys[id] = key
}

// SetKeyState makes an access key work or fail.
func (a *Account) SetKeyState(id string, state KeyState) {
	a.editKey(id, func(k *accessKey) { k.state = state })
}

// SetPolicy limits an access key to what an IAM policy document allows. A nil
// document lifts the limit: a key with no policy may do anything.
func (a *Account) SetPolicy(id string, document []byte) (err error) {
	var parsed *policy.Policy
	if document != nil {
		document = bytes.ReplaceAll(document, []byte("${aws:PrincipalAccount}"), []byte(AccountID))
		if parsed, err = policy.Parse(document); err != nil {
			return err
		}
	}
	a.editKey(id, func(k *accessKey) { k.policy = parsed })
	return nil
}

// Deny refuses IAM actions, such as ec2:CreateVolume or s3:*, to an access
// key, or to all keys if id is empty. It replaces the earlier list for that id.
func (a *Account) Deny(id string, actions ...string) {
	lower := func(action string) wildcard.Pattern { return wildcard.Policy(strings.ToLower(action)) }
	a.editKey(id, func(k *accessKey) { k.denied = wildcard.NewSet(lower, actions) })
}

func (q *request) authenticate() error {
	switch q.account.keys[q.AccessKey].state {
	case KeyExpired:
		return errorf(q.service.expired, "The security token included in the request is expired")
	case KeyInvalid:
		return errorf(q.service.unknownKey, "The security token included in the request is invalid.")
	}
	return nil
}

// access is one question to IAM: a call asks one for each resource it touches.
type access struct {
	action    string // default: the call's own
	arn       string // default: *
	tags      Tags   // of the resource
	requested Tags
	keys      map[string]string // further condition keys
}

// authorize returns the service's refusal unless every access is allowed.
func (q *request) authorize(accesses ...access) error {
	for _, ask := range accesses {
		if ask.action == "" {
			ask.action = q.Service + ":" + q.Action
		}
		if ask.arn == "" {
			ask.arn = "*"
		}
		if !q.allowed(ask) {
			return errorf(q.service.denied, "User: %s is not authorized to perform: %s on resource: %s",
				q.callerARN(), ask.action, ask.arn)
		}
	}
	return nil
}

// permit is authorize for an EC2 call, which goes no further if it is a dry run.
func (q *request) permit(accesses ...access) error {
	if err := q.authorize(accesses...); err != nil {
		return err
	}
	return q.dryRun()
}

// anywhere guards an operation whose action takes no resource.
func anywhere(run func(*request) error) operation {
	return reads(func(q *request) error {
		if err := q.permit(access{}); err != nil {
			return err
		}
		return run(q)
	})
}

func (q *request) allowed(ask access) bool {
	key, action := q.account.keys[q.AccessKey], strings.ToLower(ask.action)
	if q.AccessKey == "" || key.denied.Match(action) || q.account.keys[""].denied.Match(action) {
		return false
	}
	if key.policy == nil {
		return true
	}
	context := q.conditionKeys(ask)
	q.Questions = append(q.Questions, Question{ask.action, ask.arn, slices.Sorted(maps.Keys(context))})
	return key.policy.Allows(action, ask.arn, context)
}

func (q *request) conditionKeys(ask access) policy.Context {
	context := policy.Context{}
	context.Set("aws:RequestedRegion", q.Region)
	context.Set("aws:PrincipalAccount", AccountID)
	service, _, _ := strings.Cut(ask.action, ":")
	for key, value := range ask.tags {
		context.Set("aws:ResourceTag/"+key, value)
		if service == "ec2" || service == "autoscaling" {
			context.Set(service+":ResourceTag/"+key, value)
		}
	}
	for key, value := range ask.requested {
		context.Set("aws:RequestTag/"+key, value)
	}
	if len(ask.requested) > 0 {
		context.Set("aws:TagKeys", slices.Collect(maps.Keys(ask.requested))...)
	}
	for key, value := range ask.keys {
		context.Set(key, value)
	}
	return context
}

func (q *request) callerARN() string { return "arn:aws:iam::" + AccountID + ":user/" + q.AccessKey }

func (r *Region) volumeAccess(v *Volume) access {
	return access{arn: r.arn("ec2", "volume/"+v.ID), tags: v.Tags}
}

func (r *Region) instanceAccess(i *Instance) access {
	return access{arn: r.arn("ec2", "instance/"+i.ID), tags: i.Tags}
}

// snapshotAccess names a snapshot, whose ARN has no account.
func (r *Region) snapshotAccess(s *Snapshot) access {
	return access{arn: "arn:aws:ec2:" + r.Name + "::snapshot/" + s.ID, tags: s.Tags}
}

// authorizeAbsent asks IAM about a resource that does not exist, which comes
// before any word that it does not. It has no tags, so a grant by tag fails.
func (q *request) authorizeAbsent(r *Region, id string) error {
	switch prefix, _, _ := strings.Cut(id, "-"); prefix {
	case "vol":
		return q.authorize(r.volumeAccess(&Volume{ID: id}))
	case "snap":
		return q.authorize(r.snapshotAccess(&Snapshot{ID: id}))
	case "i":
		return q.authorize(r.instanceAccess(&Instance{ID: id}))
	}
	return nil
}

// creation returns what it takes to create a resource with tags.
func (q *request) creation(resource access, tags Tags) []access {
	resource.requested = tags
	if len(tags) == 0 {
		return []access{resource}
	}
	tagging := resource
	tagging.action, tagging.keys = "ec2:CreateTags", map[string]string{"ec2:CreateAction": q.Action}
	return []access{resource, tagging}
}
