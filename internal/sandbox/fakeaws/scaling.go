package fakeaws

import (
	"cmp"
	"slices"
	"time"
)

var scalingOperations = map[string]operation{
	"CompleteLifecycleAction": changes(completeLifecycleAction),
	"UpdateAutoScalingGroup":  changes(updateGroup),

	"DescribeAutoScalingGroups":    anywhere(describeGroups),
	"DescribeInstanceRefreshes":    anywhere(describeRefreshes),
	"DescribeLaunchConfigurations": anywhere(describeLaunchConfigurations),
	"DescribeLifecycleHooks":       anywhere(describeHooks),
	"DescribeScalingActivities":    anywhere(describeActivities),
	"DescribeScheduledActions":     anywhere(describeScheduledActions),
}

// Auto Scaling's page sizes.
const (
	defaultRecords = 50
	maxRecords     = 100
)

// group returns the group that a call names, as it was at a time.
func (q *request) group(when time.Time) (*Group, error) {
	name := q.in.Text("AutoScalingGroupName")
	if g := q.region.Groups.getAt(name, when); g != nil {
		return g, nil
	}
	return nil, errorf("ValidationError", "AutoScalingGroup name not found - AutoScalingGroup '%s' not found", name)
}

func (q *request) groupToChange() (*Group, error) {
	g, err := q.group(time.Time{})
	if err != nil { // permission comes before existence
		return nil, cmp.Or(q.authorize(access{arn: q.region.groupARN(q.in.Text("AutoScalingGroupName"))}), err)
	}
	return g, q.authorize(access{arn: q.region.groupARN(g.Name), tags: g.Tags})
}

// listTable answers with a page of the resources that keep accepts.
func listTable[T resource[T]](q *request, element string, t *Table[T], keep func(*T) bool, write func(*T)) error {
	size, err := q.bounded("MaxRecords", defaultRecords, 1, maxRecords)
	if err != nil {
		return err
	}
	items, next, err := pageOf(q, t, size, keep)
	writeList(q.out, element, "member", items, write)
	q.out.optional("NextToken", next)
	return err
}

// listOfGroup answers with a page of one of a group's lists, newest first.
func listOfGroup[T any](q *request, element string, pageSize int32, list func(*Group) []T, write func(*T)) error {
	g, err := q.group(q.asOf)
	if err != nil {
		return err
	}
	size, err := q.bounded("MaxRecords", pageSize, 1, maxRecords)
	if err != nil {
		return err
	}
	all := list(g)
	items, next, err := page(q, size, len(all), func(i int) *T { return &all[len(all)-1-i] })
	writeList(q.out, element, "member", items, func(item *T) {
		q.out.text("AutoScalingGroupName", g.Name)
		write(item)
	})
	q.out.optional("NextToken", next)
	return err
}

func describeActivities(q *request) error {
	var tests []func(*Activity) bool
	for _, filter := range q.in.List("Filters.member") {
		name, values := filter.Text("Name"), filter.Texts("Values.member")
		bound, err := time.Parse(time.RFC3339, filter.Text("Values.member.1"))
		switch {
		case name == "Status":
			tests = append(tests, func(a *Activity) bool { return slices.Contains(values, a.Status) })
		case name == "StartTimeLowerBound" && err == nil:
			tests = append(tests, func(a *Activity) bool { return !a.Start.Before(bound) })
		case name == "StartTimeUpperBound" && err == nil:
			tests = append(tests, func(a *Activity) bool { return !a.Start.After(bound) })
		default:
			return errorf("ValidationError", "The filter '%s' or its value is not valid.", name)
		}
	}
	matches := allOf(tests)
	matching := func(g *Group) []Activity {
		return slices.DeleteFunc(slices.Clone(g.Activities), func(a Activity) bool { return !matches(&a) })
	}
	return listOfGroup(q, "Activities", maxRecords, matching, func(a *Activity) {
		q.out.text("ActivityId", a.ID)
		q.out.time("StartTime", a.Start)
		q.out.text("StatusCode", a.Status)
		q.out.text("Description", a.Description)
		q.out.text("Cause", "The desired and the actual capacity differed.")
		q.out.optional("StatusMessage", a.Message)
	})
}

func describeRefreshes(q *request) error {
	return listOfGroup(q, "InstanceRefreshes", defaultRecords, func(g *Group) []Refresh { return g.Refreshes }, func(r *Refresh) {
		q.out.text("InstanceRefreshId", r.ID)
		q.out.text("Status", r.Status)
	})
}

func describeScheduledActions(q *request) error {
	scheduled := func(g *Group) []ScheduledAction { return g.Scheduled }
	return listOfGroup(q, "ScheduledUpdateGroupActions", defaultRecords, scheduled, func(s *ScheduledAction) {
		q.out.text("ScheduledActionName", s.Name)
		q.out.time("StartTime", s.Start)
		q.out.optional("Recurrence", s.Recurrence)
		writeSizes(q.out, s.Min, s.Max, s.Desired)
	})
}

func describeLaunchConfigurations(q *request) error {
	w, names := q.out, q.in.Texts("LaunchConfigurationNames.member")
	named := func(c *LaunchConfiguration) bool { return names == nil || slices.Contains(names, c.Name) }
	return listTable(q, "LaunchConfigurations", q.region.LaunchConfigurations, named, func(c *LaunchConfiguration) {
		w.text("LaunchConfigurationName", c.Name)
		w.text("ImageId", c.ImageID)
		w.text("InstanceType", c.InstanceType)
		w.text("KeyName", c.KeyName)
		w.optional("IamInstanceProfile", c.Profile)
		w.texts("SecurityGroups", "member", c.SecurityGroups)
		w.text("UserData", encode(c.UserData))
		w.time("CreatedTime", c.Created)
	})
}

func describeHooks(q *request) error {
	g, err := q.group(q.asOf)
	if err != nil {
		return err
	}
	w, names := q.out, q.in.Texts("LifecycleHookNames.member")
	hooks := slices.DeleteFunc(slices.Clone(g.Hooks), func(h Hook) bool { return names != nil && !slices.Contains(names, h.Name) })
	writeList(w, "LifecycleHooks", "member", hooks, func(h Hook) {
		transition := "autoscaling:EC2_INSTANCE_TERMINATING"
		if h.Launching {
			transition = "autoscaling:EC2_INSTANCE_LAUNCHING"
		}
		w.text("AutoScalingGroupName", g.Name)
		w.text("LifecycleHookName", h.Name)
		w.text("LifecycleTransition", transition)
		w.number("HeartbeatTimeout", int32(h.timeout()/time.Second))
		w.text("DefaultResult", h.result())
	})
	return nil
}

func completeLifecycleAction(q *request) error {
	g, err := q.groupToChange()
	if err != nil {
		return err
	}
	id, result := q.in.Text("InstanceId"), q.in.Text("LifecycleActionResult")
	if result != "CONTINUE" && result != "ABANDON" {
		return errorf("ValidationError", "LifecycleActionResult must be CONTINUE or ABANDON.")
	}
	if i := q.region.Instances.get(id); i == nil || i.Group != g.Name || !q.region.completeHook(id, q.in.Text("LifecycleHookName"), result) {
		return errorf("ValidationError", "No active Lifecycle Action found with instance ID %s", id)
	}
	return nil
}
