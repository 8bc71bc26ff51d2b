package sandbox

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// age is how long ago a new cluster appears to have been made.
const age = 30 * 24 * time.Hour

// machineType is that of every group, until the spec says otherwise.
const machineType = "t3.medium"

// Resources names what kops made for a cluster. None of it changes.
type Resources struct {
	MasterGroups   []Group // in the order of Spec.Members
	WorkerGroup    Group
	APIServerGroup Group // with Spec.APIServers
	VPC            string
	Subnets        map[string]string // the private subnet of each zone
	RouteTables    map[string]string // by private subnet
	ImageID        string
	SecurityGroup  string
	KeyPair        string
	KMSKey         string // an ARN, with Spec.KMS
	HostedZone     string // an id, unless the cluster uses gossip
}

// Group is an Auto Scaling group.
type Group struct {
	Name          string // also the name of its first launch template or configuration
	InstanceGroup string
	Master        string // the member it is meant for; empty for the workers
	APIServer     bool
	Profile       string
	Size          int32
	Subnets       []string
}

func (r Resources) groups() []Group {
	all := append(slices.Clone(r.MasterGroups), r.WorkerGroup)
	if r.APIServerGroup.APIServer {
		all = append(all, r.APIServerGroup)
	}
	return all
}

// provision makes what the first kops update makes, with its instances long since booted.
func (c *Cluster) provision() {
	c.mu.Lock()
	defer c.mu.Unlock()
	born := time.Now().Add(-age)
	c.provisionNetwork()
	c.ImageID = c.EC2.Images.Add(fakeaws.Image{Name: "ubuntu-server-" + c.Name}).ID
	c.SecurityGroup = c.EC2.SecurityGroups.Add(fakeaws.SecurityGroup{Name: "masters." + c.Name, VPC: c.VPC}).ID
	c.KeyPair = c.EC2.KeyPairs.Add(fakeaws.KeyPair{Name: "kubernetes." + c.Name}).Name
	if c.spec.KMS {
		c.KMSKey = c.EC2.Keys.Add(fakeaws.Key{}).ARN
	}
	if !strings.HasSuffix(c.Name, ".k8s.local") {
		c.HostedZone = c.Account.HostedZones.Add(fakeaws.HostedZone{Name: c.Name}).ID
		c.publish(placeholder)
	}
	for _, at := range c.spec.seats() {
		c.terraform[at] = c.addVolume(at, born).ID
	}
	c.nameGroups()
	c.writeStateStore()
	for _, g := range c.groups() {
		c.addGroup(g, born)
	}
}

func (c *Cluster) provisionNetwork() {
	c.VPC, c.Subnets, c.RouteTables = fmt.Sprintf("vpc-0%016x", c.draw("vpc")), map[string]string{}, map[string]string{}
	local := fakeaws.Route{Destination: "172.20.0.0/16", Target: "local"}
	public := fakeaws.RouteTable{VPC: c.VPC, Routes: []fakeaws.Route{local, {Destination: anywhere, Target: "igw-" + c.VPC[4:]}}}
	for i, master := range c.spec.Members[:c.spec.Zones] {
		zone := c.spec.zone(master)
		subnet := func(name string, block int) string {
			tags := merge(c.spec.ownerTags(), fakeaws.Tags{"Name": name + "." + c.Name})
			return c.EC2.Subnets.Add(fakeaws.Subnet{VPC: c.VPC, Zone: zone, CIDR: fmt.Sprintf("172.20.%d.0/24", block), Tags: tags}).ID
		}
		private, utility := subnet(zone, 32+i), subnet("utility-"+zone, i)
		gateway := c.EC2.NATGateways.Add(fakeaws.NATGateway{VPC: c.VPC, SubnetID: utility})
		routes := []fakeaws.Route{local, {Destination: anywhere, Target: gateway.ID}}
		c.Subnets[zone], public.Subnets = private, append(public.Subnets, utility)
		c.RouteTables[private] = c.EC2.RouteTables.Add(fakeaws.RouteTable{VPC: c.VPC, Subnets: []string{private}, Routes: routes}).ID
	}
	c.EC2.RouteTables.Add(public)
	c.EC2.RouteTables.Add(fakeaws.RouteTable{VPC: c.VPC, Main: true, Routes: []fakeaws.Route{local}})
}

// addVolume makes a blank, fully tagged volume for a member.
func (c *Cluster) addVolume(at seat, created time.Time) fakeaws.Volume {
	return c.EC2.Volumes.Add(fakeaws.Volume{
		Zone: c.spec.zone(at.member), Type: c.spec.VolumeType, Iops: c.spec.Iops, Throughput: c.spec.Throughput,
		Encrypted: !c.spec.Unencrypted, KMSKey: c.KMSKey, Created: created, Tags: c.spec.volumeTags(at.etcd, at.member),
	})
}

func (c *Cluster) nameGroups() {
	c.WorkerGroup = Group{Name: "nodes." + c.Name, InstanceGroup: "nodes", Profile: "nodes." + c.Name, Size: int32(c.spec.Workers)}
	for i, master := range c.spec.Members {
		zone := c.spec.zone(master)
		name, subnet := since(c.spec.Kops, 26, "control-plane-", "master-")+zone, c.Subnets[zone]
		if c.spec.Zones < c.spec.Masters {
			name += "-" + strconv.Itoa(i/c.spec.Zones+1)
		}
		if i < c.spec.Zones {
			c.WorkerGroup.Subnets = append(c.WorkerGroup.Subnets, subnet)
		}
		c.MasterGroups = append(c.MasterGroups, Group{
			Name: name + ".masters." + c.Name, InstanceGroup: name, Master: master, Profile: "masters." + c.Name, Size: 1, Subnets: []string{subnet},
		})
	}
	if c.spec.APIServers > 0 {
		c.APIServerGroup = Group{
			Name: "api.apiservers." + c.Name, InstanceGroup: "api", APIServer: true, Profile: "apiservers." + c.Name,
			Size: int32(c.spec.APIServers), Subnets: c.WorkerGroup.Subnets,
		}
	}
}

// addGroup adds a group's instances and then the group, which so has nothing to launch.
func (c *Cluster) addGroup(g Group, born time.Time) {
	c.Account.Profiles.Add(fakeaws.Profile{Name: g.Profile, Roles: []string{g.Profile}})
	launch := fakeaws.Launch{
		ImageID: c.ImageID, InstanceType: machineType, Profile: g.Profile, KeyName: c.KeyPair, Created: born,
		SecurityGroups: []string{c.SecurityGroup}, GroupsOnInterface: c.spec.Launcher != LaunchConfiguration, UserData: c.userData(g),
	}
	group := fakeaws.Group{Name: g.Name, Min: g.Size, Max: g.Size, Desired: g.Size, Subnets: g.Subnets, Created: born, Tags: c.spec.groupTags(g)}
	instance := fakeaws.Instance{
		Group: g.Name, Type: launch.InstanceType, ImageID: c.ImageID, Profile: g.Profile, KeyName: c.KeyPair,
		UserData: launch.UserData, Launched: born, Tags: merge(group.Tags),
	}
	if c.spec.Launcher == LaunchConfiguration {
		group.LaunchConfiguration = c.EC2.LaunchConfigurations.Add(fakeaws.LaunchConfiguration{Name: g.Name, Launch: launch}).Name
		instance.LaunchConfiguration = group.LaunchConfiguration
	} else {
		template := c.EC2.Templates.Add(fakeaws.Template{Name: g.Name, Versions: []fakeaws.Launch{launch}})
		group.Template = fakeaws.TemplateRef{ID: template.ID, Name: template.Name, Version: "$Latest"}
		instance.TemplateID, instance.TemplateVersion = template.ID, 1
		instance.Tags["aws:ec2launchtemplate:id"], instance.Tags["aws:ec2launchtemplate:version"] = template.ID, "1"
	}
	if c.spec.Launcher == MixedInstances {
		group.Mixed, group.Overrides = true, []fakeaws.Override{{InstanceType: machineType}, {InstanceType: "t3a.medium"}}
	}
	if c.spec.Kops.minor() >= 26 {
		group.Hooks = []fakeaws.Hook{{Name: g.InstanceGroup + "-NTHLifecycleHook", Timeout: 300 * time.Second}}
	}
	for i := range int(g.Size) {
		instance.SubnetID = g.Subnets[i%len(g.Subnets)]
		c.admit(c.EC2.Instances.Add(instance))
	}
	c.EC2.Groups.Add(group)
}
