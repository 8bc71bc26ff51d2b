package fakeaws

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// newInstance returns the instance that a group would launch, or the message
// of the activity that says why it cannot.
func (r *Region) newInstance(g *Group, serving []*Instance) (i Instance, failure string) {
	i = Instance{State: "pending", Group: g.Name, Lifecycle: "Pending", Protected: g.ProtectNew, Tags: Tags{}}
	launch, failure := r.launchOf(g, &i)
	launch.ImageID = r.resolveImage(launch.ImageID)
	if failure = cmp.Or(failure, r.checkLaunch(launch), r.place(g, serving, &i)); failure != "" {
		return i, failure + " Launching EC2 instance failed."
	}
	i.ImageID, i.Type, i.UserData = launch.ImageID, launch.InstanceType, launch.UserData
	i.Profile, i.KeyName = launch.Profile, launch.KeyName
	maps.Copy(i.Tags, launch.Tags)
	maps.Copy(i.Tags, g.Tags)
	return i, ""
}

// launchOf returns what a group launches from, and notes the template on i.
// Of a mixed instances policy it takes the first override.
func (r *Region) launchOf(g *Group, i *Instance) (launch Launch, failure string) {
	if name := g.LaunchConfiguration; name != "" {
		if c := r.LaunchConfigurations.get(name); c != nil {
			i.LaunchConfiguration = name
			return c.Launch, ""
		}
		return launch, fmt.Sprintf("The launch configuration '%s' does not exist.", name)
	}
	var override Override
	if g.Mixed && len(g.Overrides) > 0 {
		override = g.Overrides[0]
	}
	ref := cmp.Or(override.Template, g.Template)
	if ref == (TemplateRef{}) {
		return launch, ""
	}
	t := r.template(ref)
	if t == nil {
		return launch, fmt.Sprintf("The specified launch template, %s, does not exist.", cmp.Or(ref.ID, ref.Name))
	}
	number, ok := t.version(ref.Version)
	if !ok {
		return launch, fmt.Sprintf("The launch template version %s does not exist.", ref.Version)
	}
	i.TemplateID, i.TemplateVersion = t.ID, number
	i.Tags["aws:ec2launchtemplate:id"], i.Tags["aws:ec2launchtemplate:version"] = t.ID, strconv.Itoa(number)
	launch = t.Versions[number-1]
	launch.ImageID, launch.InstanceType = cmp.Or(override.ImageID, launch.ImageID), cmp.Or(override.InstanceType, launch.InstanceType)
	return launch, ""
}

func (r *Region) checkLaunch(l Launch) (failure string) {
	if image := r.Images.get(l.ImageID); l.ImageID != "" && (image == nil || image.State != "available") {
		return fmt.Sprintf("The image id '[%s]' does not exist.", l.ImageID)
	}
	if l.KeyName != "" && r.KeyPairs.get(l.KeyName) == nil {
		return fmt.Sprintf("The key pair '%s' does not exist.", l.KeyName)
	}
	if l.Profile != "" && r.account.Profiles.get(l.Profile) == nil {
		return fmt.Sprintf("Value (%s) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name.", l.Profile)
	}
	for _, id := range l.SecurityGroups {
		if r.SecurityGroups.get(id) == nil {
			return fmt.Sprintf("The security group '%s' does not exist.", id)
		}
	}
	return ""
}

// place puts i in the group's emptiest zone that can take it.
func (r *Region) place(g *Group, serving []*Instance, i *Instance) (failure string) {
	var places []Subnet
	for _, id := range g.Subnets {
		subnet := r.Subnets.get(id)
		if subnet == nil {
			failure = fmt.Sprintf("The subnet ID '%s' does not exist.", id)
			continue
		}
		places = append(places, *subnet)
	}
	if len(g.Subnets) == 0 {
		for _, zone := range g.Zones {
			places = append(places, Subnet{Zone: zone})
		}
	}
	load := map[string]int{}
	for _, other := range serving {
		load[other.Zone]++
	}
	slices.SortStableFunc(places, func(a, b Subnet) int { return load[a.Zone] - load[b.Zone] })
	for _, p := range places {
		switch zone := r.Zones.get(p.Zone); {
		case zone == nil || zone.Down:
			failure = fmt.Sprintf("We currently do not have sufficient capacity in the Availability Zone you requested (%s).", p.Zone)
		case p.Full:
			failure = fmt.Sprintf("There are not enough free addresses in subnet '%s' to satisfy the requested number of instances.", p.ID)
		default:
			i.Zone, i.SubnetID = p.Zone, p.ID
			return ""
		}
	}
	return cmp.Or(failure, "The group has no zone.")
}

// resolveImage follows resolve:ssm:NAME to the newest image with that alias.
func (r *Region) resolveImage(id string) string {
	if alias, ok := strings.CutPrefix(id, "resolve:ssm:"); ok {
		for image := range r.Images.all() {
			if image.Alias == alias {
				id = image.ID
			}
		}
	}
	return id
}
