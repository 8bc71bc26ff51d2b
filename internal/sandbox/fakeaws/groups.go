package fakeaws

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func describeGroups(q *request) error {
	names := q.in.Texts("AutoScalingGroupNames.member")
	tests := []func(*Group) bool{func(g *Group) bool { return names == nil || slices.Contains(names, g.Name) }}
	for _, filter := range q.in.List("Filters.member") {
		name, wanted := filter.Text("Name"), filter.Texts("Values.member")
		valuesOf := tagField(name, func(g *Group) Tags { return g.Tags })
		if valuesOf == nil {
			return errorf("ValidationError", "The filter '%s' is not valid.", name)
		}
		tests = append(tests, func(g *Group) bool {
			return slices.ContainsFunc(valuesOf(g), func(v string) bool { return slices.Contains(wanted, v) })
		})
	}
	return listTable(q, "AutoScalingGroups", q.region.Groups, allOf(tests), q.writeGroup)
}

func (r *Region) groupARN(name string) string {
	return r.arn("autoscaling", "autoScalingGroup:00000000-0000-4000-8000-000000000000:autoScalingGroupName/"+name)
}

func (q *request) writeGroup(g *Group) {
	w := q.out
	w.text("AutoScalingGroupName", g.Name)
	w.text("AutoScalingGroupARN", q.region.groupARN(g.Name))
	writeSizes(w, g.Min, g.Max, g.Desired)
	w.time("CreatedTime", g.Created)
	w.text("HealthCheckType", "EC2")
	w.optional("Status", g.Status)
	w.texts("AvailabilityZones", "member", g.Zones)
	w.text("VPCZoneIdentifier", strings.Join(g.Subnets, ","))
	w.texts("LoadBalancerNames", "member", g.LoadBalancers)
	w.texts("TargetGroupARNs", "member", g.TargetGroups)
	w.boolean("NewInstancesProtectedFromScaleIn", g.ProtectNew)
	w.optional("LaunchConfigurationName", g.LaunchConfiguration)
	if g.Mixed {
		w.element("MixedInstancesPolicy", func() { w.element("LaunchTemplate", func() { q.writeMixed(g) }) })
	} else {
		q.writeTemplateRef("LaunchTemplate", g.Template)
	}
	writeList(w, "SuspendedProcesses", "member", g.Suspended, func(process string) {
		w.text("ProcessName", process)
		w.text("SuspensionReason", "User suspended")
	})
	writeList(w, "Tags", "member", g.Tags.keys(), func(key string) {
		w.text("ResourceId", g.Name)
		w.text("ResourceType", "auto-scaling-group")
		w.text("Key", key)
		w.text("Value", g.Tags[key])
		w.boolean("PropagateAtLaunch", true)
	})
	var members []*Instance
	for i := range q.region.Instances.allAt(q.asOf) {
		if i.Group == g.Name && i.State != "terminated" {
			members = append(members, i)
		}
	}
	writeList(w, "Instances", "member", members, q.writeMember)
}

func writeSizes(w *reply, least, most, desired int32) {
	w.number("MinSize", least)
	w.number("MaxSize", most)
	w.number("DesiredCapacity", desired)
}

func (q *request) writeMixed(g *Group) {
	q.writeTemplateRef("LaunchTemplateSpecification", g.Template)
	writeList(q.out, "Overrides", "member", g.Overrides, func(o Override) {
		q.out.optional("InstanceType", o.InstanceType)
		q.out.optional("ImageId", o.ImageID)
		q.writeTemplateRef("LaunchTemplateSpecification", o.Template)
	})
}

// writeTemplateRef gives both the id and the name of a template, as AWS does.
func (q *request) writeTemplateRef(element string, ref TemplateRef) {
	if ref.ID == "" && ref.Name == "" {
		return
	}
	if t := q.region.template(ref); t != nil {
		ref.ID, ref.Name = t.ID, t.Name
	}
	q.out.element(element, func() {
		q.out.optional("LaunchTemplateId", ref.ID)
		q.out.optional("LaunchTemplateName", ref.Name)
		q.out.optional("Version", ref.Version)
	})
}

func (q *request) writeMember(i *Instance) {
	w := q.out
	w.text("InstanceId", i.ID)
	w.text("InstanceType", i.Type)
	w.text("AvailabilityZone", i.Zone)
	w.text("LifecycleState", i.Lifecycle)
	w.text("HealthStatus", "Healthy")
	w.boolean("ProtectedFromScaleIn", i.Protected)
	w.optional("LaunchConfigurationName", i.LaunchConfiguration)
	q.writeTemplateRef("LaunchTemplate", TemplateRef{ID: i.TemplateID, Version: strconv.Itoa(i.TemplateVersion)})
}

// updateGroup changes the sizes, which is all that it emulates. Desired follows
// a minimum that rises past it, or a maximum that falls below it.
func updateGroup(q *request) error {
	g, err := q.groupToChange()
	if err != nil {
		return err
	}
	for name := range q.Params {
		if !slices.Contains([]string{"Action", "Version", "AutoScalingGroupName", "MinSize", "MaxSize", "DesiredCapacity"}, name) {
			return errorf("ValidationError", "The sandbox does not emulate the parameter %s.", name)
		}
	}
	least, minErr := q.bounded("MinSize", g.Min, 0, maxGroupSize)
	most, maxErr := q.bounded("MaxSize", g.Max, 0, maxGroupSize)
	desired, desiredErr := q.number("DesiredCapacity", min(max(g.Desired, least), most))
	switch err := cmp.Or(minErr, maxErr, desiredErr); {
	case err != nil:
		return err
	case g.Status != "":
		return errorf("ValidationError", "AutoScalingGroup %s is pending delete.", g.Name)
	case least > most:
		return errorf("ValidationError", "Max bound, %d, must be greater than or equal to min bound, %d", most, least)
	case desired < least || desired > most:
		return errorf("ValidationError", "Desired capacity:%d must be between the specified min size:%d and max size:%d", desired, least, most)
	}
	q.region.Groups.edit(g.Name, func(g *Group) { g.Min, g.Max, g.Desired = least, most, desired })
	return nil
}

// maxGroupSize keeps a slip of the finger from filling the memory with instances.
const maxGroupSize = 1000
