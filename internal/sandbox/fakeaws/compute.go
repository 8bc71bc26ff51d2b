package fakeaws

import (
	"slices"
	"time"
)

// Instance is an EC2 instance. One added as pending boots; one added as
// running starts at once. Either way OnStart is called.
type Instance struct {
	ID        string
	Region    string // filled in
	Zone      string // default: its subnet's, else the region's zone a
	State     string // pending, running (default), shutting-down, terminated or stopped
	Type      string
	ImageID   string
	SubnetID  string
	PrivateIP string // default: from NewAddress, else a fresh one in 172.20.0.0/16
	PublicIP  string
	Profile   string
	KeyName   string
	UserData  string
	Launched  time.Time
	Console   string
	Tags      Tags

	// Group names the Auto Scaling group that the instance belongs to, if any.
	Group string
	// Lifecycle is its state there: Pending, InService, Standby, Terminating,
	// Terminating:Wait, Terminating:Proceed or Terminated.
	Lifecycle       string
	Protected       bool // from scale-in
	TemplateID      string
	TemplateVersion int
	// LaunchConfiguration is set in place of the template.
	LaunchConfiguration string
	// Waiting names the lifecycle hooks that hold the instance.
	Waiting []string
}

func (i Instance) clone() Instance {
	i.Tags, i.Waiting = i.Tags.clone(), slices.Clone(i.Waiting)
	return i
}

// Group is an Auto Scaling group. It launches and terminates instances until
// it has Desired of them. With no template or launch configuration it
// launches bare instances.
type Group struct {
	Name              string
	Min, Max, Desired int32
	Zones             []string // default: those of Subnets
	Subnets           []string
	Template          TemplateRef
	// Mixed presents Template and Overrides as a mixed instances policy.
	Mixed               bool
	Overrides           []Override
	LaunchConfiguration string
	Suspended           []string // processes, such as Launch and Terminate
	ProtectNew          bool     // new instances are protected from scale-in
	Status              string   // set while the group is being deleted
	LoadBalancers       []string
	TargetGroups        []string
	// DrainTime is spent leaving load balancers before termination hooks start.
	DrainTime  time.Duration
	Created    time.Time
	Tags       Tags // all propagate to instances
	Hooks      []Hook
	Refreshes  []Refresh
	Scheduled  []ScheduledAction
	Activities []Activity // oldest first
}

func (g Group) clone() Group {
	g.Zones, g.Subnets, g.Suspended = slices.Clone(g.Zones), slices.Clone(g.Subnets), slices.Clone(g.Suspended)
	g.LoadBalancers, g.TargetGroups = slices.Clone(g.LoadBalancers), slices.Clone(g.TargetGroups)
	g.Overrides, g.Hooks, g.Refreshes = slices.Clone(g.Overrides), slices.Clone(g.Hooks), slices.Clone(g.Refreshes)
	g.Scheduled, g.Activities, g.Tags = slices.Clone(g.Scheduled), slices.Clone(g.Activities), g.Tags.clone()
	return g
}

// TemplateRef names a version of a launch template, by ID or by Name.
type TemplateRef struct {
	ID, Name string
	Version  string // a number, $Latest, or $Default (also when empty)
}

// Override is one alternative in a mixed instances policy.
type Override struct {
	InstanceType string
	ImageID      string
	Template     TemplateRef
}

// Hook is a lifecycle hook. It holds terminating instances, or with Launching
// set is only listed.
type Hook struct {
	Name      string
	Launching bool
	Timeout   time.Duration // default: one hour
	Result    string        // default: CONTINUE
}

// Refresh is an instance refresh. It is only listed.
type Refresh struct{ ID, Status string }

// ScheduledAction is a scheduled change of size. It is only listed.
type ScheduledAction struct {
	Name              string
	Start             time.Time
	Recurrence        string
	Min, Max, Desired int32
}

// Activity is a launch or termination that a group attempted.
type Activity struct {
	ID          string
	Start       time.Time
	Status      string // Successful, Failed or Cancelled
	Description string
	Message     string
}

// Template is a launch template. Version n is Versions[n-1].
type Template struct {
	ID, Name string
	Default  int // default: 1
	Versions []Launch
}

func (t Template) clone() Template {
	t.Versions = slices.Clone(t.Versions)
	for i, v := range t.Versions {
		t.Versions[i] = v.clone()
	}
	return t
}

// Launch says how to launch an instance. Each resource that it names must
// exist for a launch to succeed; empty fields are not checked.
type Launch struct {
	ImageID        string // or resolve:ssm: and an Image's Alias
	InstanceType   string
	Profile        string
	KeyName        string
	SecurityGroups []string
	// GroupsOnInterface lists SecurityGroups under a network interface, as kops does.
	GroupsOnInterface bool
	UserData          string // not encoded
	Tags              Tags   // for instances
	Created           time.Time
}

func (l Launch) clone() Launch {
	l.SecurityGroups, l.Tags = slices.Clone(l.SecurityGroups), l.Tags.clone()
	return l
}

// LaunchConfiguration is the predecessor of a launch template.
type LaunchConfiguration struct {
	Name string
	Launch
}

func (c LaunchConfiguration) clone() LaunchConfiguration { c.Launch = c.Launch.clone(); return c }

// Image is an AMI.
type Image struct {
	ID, Name   string
	State      string // available (default), disabled or deregistered
	Alias      string // the SSM parameter that points at it
	Deprecated time.Time
}

func (i Image) clone() Image { return i }

// KeyPair is an SSH key pair.
type KeyPair struct{ Name string }

func (k KeyPair) clone() KeyPair { return k }

// Profile is an IAM instance profile.
type Profile struct {
	Name  string
	Roles []string
}

func (p Profile) clone() Profile { p.Roles = slices.Clone(p.Roles); return p }
