package fakeaws

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// Region holds an account's resources in one region.
type Region struct {
	Name string

	Zones                *Table[Zone]
	Volumes              *Table[Volume]
	Bin                  *Table[BinnedVolume]
	BinRules             *Table[BinRule]
	Snapshots            *Table[Snapshot]
	Keys                 *Table[Key]
	Instances            *Table[Instance]
	Groups               *Table[Group]
	Templates            *Table[Template]
	LaunchConfigurations *Table[LaunchConfiguration]
	Images               *Table[Image]
	KeyPairs             *Table[KeyPair]
	Subnets              *Table[Subnet]
	SecurityGroups       *Table[SecurityGroup]
	RouteTables          *Table[RouteTable]
	NATGateways          *Table[NATGateway]

	account          *Account
	encryptByDefault bool
	defaultKey       string
	addresses        int // private addresses handed out

	limiters   map[string]*rate.Limiter
	orders     map[clientToken]order
	uploads    map[string]upload        // by volume
	unfinished map[string]int           // snapshots pending or in error, by volume
	copying    int                      // copies pending
	doomed     map[string]bool          // snapshots deleted while pending
	started    map[string]bool          // instances that OnStop is owed for
	callbacks  map[string]chan struct{} // by instance; closed when its latest callback has returned
	retryAt    map[string]time.Time     // by group
}

// Region returns a region, which exists from its first mention.
func (a *Account) Region(name string) *Region {
	a.lock()
	defer a.unlock()
	return a.region(name)
}

func (a *Account) region(name string) *Region {
	if r := a.regions[name]; r != nil {
		return r
	}
	r := &Region{
		Name:                 name,
		Zones:                newTable(a, func(z *Zone) *string { return &z.Name }, name+"-"),
		Volumes:              newTable(a, func(v *Volume) *string { return &v.ID }, "vol-"),
		Bin:                  newTable(a, func(b *BinnedVolume) *string { return &b.ID }, "vol-"),
		BinRules:             newTable(a, func(b *BinRule) *string { return &b.ID }, ""),
		Snapshots:            newTable(a, func(s *Snapshot) *string { return &s.ID }, "snap-"),
		Keys:                 newTable(a, func(k *Key) *string { return &k.ID }, ""),
		Instances:            newTable(a, func(i *Instance) *string { return &i.ID }, "i-"),
		Groups:               newTable(a, func(g *Group) *string { return &g.Name }, "group-"),
		Templates:            newTable(a, func(t *Template) *string { return &t.ID }, "lt-"),
		LaunchConfigurations: newTable(a, func(c *LaunchConfiguration) *string { return &c.Name }, "configuration-"),
		Images:               newTable(a, func(i *Image) *string { return &i.ID }, "ami-"),
		KeyPairs:             newTable(a, func(k *KeyPair) *string { return &k.Name }, "key-"),
		Subnets:              newTable(a, func(s *Subnet) *string { return &s.ID }, "subnet-"),
		SecurityGroups:       newTable(a, func(g *SecurityGroup) *string { return &g.ID }, "sg-"),
		RouteTables:          newTable(a, func(t *RouteTable) *string { return &t.ID }, "rtb-"),
		NATGateways:          newTable(a, func(g *NATGateway) *string { return &g.ID }, "nat-"),
		account:              a,
		limiters:             map[string]*rate.Limiter{},
		orders:               map[clientToken]order{},
		uploads:              map[string]upload{},
		unfinished:           map[string]int{},
		doomed:               map[string]bool{},
		started:              map[string]bool{},
		callbacks:            map[string]chan struct{}{},
		retryAt:              map[string]time.Time{},
	}
	for _, letter := range "abcdef" {
		r.Zones.add(Zone{Name: name + string(letter)})
	}
	r.setDefaults()
	r.watchTables()
	a.regions[name] = r
	return r
}

func (r *Region) watchTables() {
	r.Volumes.changed, r.Snapshots.changed = r.volumeChanged, r.snapshotChanged
	r.Instances.changed, r.Groups.changed = r.instanceChanged, r.groupChanged
	r.Bin.changed = r.binChanged
	retryOnChange(r, r.Zones)
	retryOnChange(r, r.Templates)
	retryOnChange(r, r.LaunchConfigurations)
	retryOnChange(r, r.Images)
	retryOnChange(r, r.KeyPairs)
	retryOnChange(r, r.Subnets)
	retryOnChange(r, r.SecurityGroups)
}

func (r *Region) setDefaults() {
	r.Volumes.fill, r.Snapshots.fill = r.fillVolume, r.fillSnapshot
	r.Instances.fill, r.Groups.fill = r.fillInstance, r.fillGroup
	r.BinRules.fill = func(b *BinRule) {
		b.Type, b.Status, b.Days = cmp.Or(b.Type, binVolumes), cmp.Or(b.Status, "available"), cmp.Or(b.Days, 1)
	}
	r.Keys.fill = func(k *Key) { k.ARN = r.arn("kms", "key/"+k.ID) }
	r.Templates.fill = func(t *Template) { t.Name, t.Default = cmp.Or(t.Name, t.ID), cmp.Or(t.Default, 1) }
	r.Images.fill = func(i *Image) { i.State = cmp.Or(i.State, "available") }
	r.Subnets.fill = func(s *Subnet) { s.Zone = cmp.Or(s.Zone, r.Name+"a") }
	r.NATGateways.fill = func(g *NATGateway) { g.State = cmp.Or(g.State, "available") }
}

func (r *Region) arn(service, resource string) string {
	return "arn:aws:" + service + ":" + r.Name + ":" + AccountID + ":" + resource
}

func (r *Region) fillVolume(v *Volume) {
	v.Zone, v.Type, v.Size = cmp.Or(v.Zone, r.Name+"a"), cmp.Or(v.Type, "gp3"), cmp.Or(v.Size, 20)
	switch v.Type {
	case "gp2":
		v.Iops = min(max(3*v.Size, 100), 16000)
	case "gp3":
		v.Iops, v.Throughput = cmp.Or(v.Iops, 3000), cmp.Or(v.Throughput, 125)
	}
	if at := &v.Attachment; at.InstanceID != "" {
		v.State, at.State, at.Time = cmp.Or(v.State, "in-use"), cmp.Or(at.State, "attached"), orNow(at.Time)
	}
	v.State, v.Created = cmp.Or(v.State, "available"), orNow(v.Created)
	v.Encrypted, v.KMSKey = r.fillKey(v.Encrypted, v.KMSKey)
}

func (r *Region) fillSnapshot(s *Snapshot) {
	s.VolumeID, s.Size = cmp.Or(s.VolumeID, "vol-ffffffff"), cmp.Or(s.Size, 20)
	s.State, s.Owner, s.Started = cmp.Or(s.State, "completed"), cmp.Or(s.Owner, AccountID), orNow(s.Started)
	s.Encrypted, s.KMSKey = r.fillKey(s.Encrypted, s.KMSKey)
}

func (r *Region) fillInstance(i *Instance) {
	if subnet := r.Subnets.get(i.SubnetID); subnet != nil {
		i.Zone = cmp.Or(i.Zone, subnet.Zone)
	}
	i.Region, i.Zone, i.Type = r.Name, cmp.Or(i.Zone, r.Name+"a"), cmp.Or(i.Type, "t3.medium")
	i.State, i.Launched = cmp.Or(i.State, "running"), orNow(i.Launched)
	if i.Group != "" {
		i.Lifecycle = cmp.Or(i.Lifecycle, "InService")
		i.Tags["aws:autoscaling:groupName"] = i.Group
	}
	if i.PrivateIP == "" {
		i.PrivateIP = r.newAddress()
	}
}

func (r *Region) newAddress() string {
	if custom := r.account.settings.NewAddress; custom != nil {
		return custom()
	}
	n := r.addresses
	r.addresses++
	return fmt.Sprintf("172.20.%d.%d", n/240%256, 10+n%240)
}

func (r *Region) fillGroup(g *Group) {
	g.Created = orNow(g.Created)
	for _, id := range g.Subnets {
		if subnet := r.Subnets.get(id); subnet != nil && !slices.Contains(g.Zones, subnet.Zone) {
			g.Zones = append(g.Zones, subnet.Zone)
		}
	}
	if len(g.Zones) == 0 {
		g.Zones = []string{r.Name + "a"}
	}
}

func orNow(t time.Time) time.Time {
	if t.IsZero() {
		return time.Now()
	}
	return t
}
