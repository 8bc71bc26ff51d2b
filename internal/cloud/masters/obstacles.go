package masters

import (
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/text"
)

// neededProcesses are those without which instances do not stop, start or get traffic.
var neededProcesses = []string{"Launch", "Terminate", "AddToLoadBalancer"}

// Blocked returns the suspended processes that a group needs to go to zero and back.
func (g Group) Blocked() []string {
	return slices.DeleteFunc(slices.Clone(g.Suspended), func(process string) bool { return !slices.Contains(neededProcesses, process) })
}

// InStandby reports whether scaling passes the instance over.
func (s GroupInstance) InStandby() bool { return strings.Contains(s.Lifecycle, "Standby") }

// Obstacle says why a group would not go to zero and back, or returns "".
func (g Group) Obstacle() string {
	if g.Deleting {
		return "the group is being deleted"
	}
	if blocked := g.Blocked(); len(blocked) > 0 {
		return "its process " + blocked[0] + " is suspended"
	}
	for _, listed := range g.Instances {
		if listed.Protected || listed.InStandby() {
			return listed.Instance + " is protected from scale-in or in standby"
		}
	}
	return ""
}

// Command returns the line that runs an Auto Scaling command of the AWS CLI on the group.
func (g Group) Command(verb string, flags ...string) string {
	return text.Line(append([]string{"aws", "autoscaling", verb, "--auto-scaling-group-name", g.Name}, flags...)...)
}

// Unprotect returns the line that lets the group stop one of its instances.
func (g Group) Unprotect(instance string) string {
	return g.Command("set-instance-protection", "--instance-ids", instance, "--no-protected-from-scale-in")
}
