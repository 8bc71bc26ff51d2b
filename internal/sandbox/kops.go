package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// KopsCommands are the kops commands that the sandbox takes.
var KopsCommands = []string{"update cluster", "replace", "rolling-update cluster", "delete instance", "export kubeconfig"}

// KopsCommand is a command line of kops. Register its flags, parse them, and call Complete.
type KopsCommand struct {
	// Verb is one of KopsCommands, and Instance the argument of delete instance.
	Verb, Instance string
	Name, State    string
	// File names the file of replace, and Text is what it holds.
	File, Text                       string
	Target                           string
	Roles, Groups                    []string
	Yes, Force, CloudOnly, Downgrade bool
}

// Register adds kops's flags.
func (k *KopsCommand) Register(f *pflag.FlagSet) {
	f.StringVar(&k.Name, "name", "", "the cluster, which must be the sandbox's")
	f.StringVar(&k.State, "state", "", "the state store, which must be the sandbox's")
	f.BoolVarP(&k.Yes, "yes", "y", false, "make the change")
	f.StringVarP(&k.File, "filename", "f", "", "the `FILE` for replace")
	f.BoolVar(&k.Force, "force", false, "create what is missing, or roll instances that are up to date")
	f.BoolVar(&k.CloudOnly, "cloudonly", false, "do not ask Kubernetes")
	f.BoolVar(&k.Downgrade, "allow-kops-downgrade", false, "update with the kops from before the upgrade")
	f.StringVar(&k.Target, "target", "direct", "the sandbox has only direct")
	f.StringSliceVar(&k.Roles, "instance-group-roles", nil, "roll only these of control-plane, apiserver and node")
	f.StringSliceVar(&k.Groups, "instance-group", nil, "roll only these instance groups")
	f.Duration("admin", 0, "has no effect: the sandbox's kubeconfig stays valid")
	f.Lookup("admin").NoOptDefVal = "18h"
}

// Complete takes the words that are no flags, and reads the file that the command names.
func (k *KopsCommand) Complete(words []string) error {
	k.Verb = strings.Join(words, " ")
	if len(words) == 3 && slices.Contains(KopsCommands, words[0]+" "+words[1]) {
		k.Verb = words[0] + " " + words[1]
		if k.Verb == "delete instance" {
			k.Instance = words[2]
		} else {
			k.Name = words[2]
		}
	}
	switch {
	case !slices.Contains(KopsCommands, k.Verb):
		return fmt.Errorf("the sandbox has no 'kops %s'; it takes %s", k.Verb, strings.Join(KopsCommands, ", "))
	case k.Target != "direct":
		return errors.New("no Terraform manages the sandbox; use --yes in place of --target")
	case k.Verb == "delete instance" && k.Instance == "":
		return errors.New("kops delete instance needs the id of an instance")
	case k.Verb != "replace":
		return nil
	case k.File == "":
		return errors.New("kops replace needs -f FILE")
	}
	text, err := os.ReadFile(k.File)
	k.Text = string(text)
	return err
}

// RunKops does what kops would, and returns a sentence on what it did.
func (c *Cluster) RunKops(ctx context.Context, k KopsCommand) (string, error) {
	switch {
	case k.Name != "" && k.Name != c.Name:
		return "", fmt.Errorf("the sandbox's cluster is %s, not %q", c.Name, k.Name)
	case k.State != "" && strings.TrimRight(k.State, "/") != StateStore:
		return "", fmt.Errorf("the sandbox's state store is %s, not %q", StateStore, k.State)
	case k.Verb == "replace":
		return "Replaced the spec in the state store. 'kops update cluster' applies it.", c.kopsReplace(k.Text, k.Force)
	}
	if _, err := c.readDocument("config"); err != nil {
		return "", err
	}
	switch {
	case k.Verb == "export kubeconfig":
		return "The sandbox's kubeconfig is still valid.", nil
	case !k.Yes:
		return "Nothing was changed. Must specify --yes to apply changes.", nil
	case k.Verb == "update cluster":
		return "Updated the cluster. Instances that run are not replaced.", c.KopsApply(ctx, k.Downgrade)
	}
	if _, err := c.Store(ctx, "main"); err != nil && !k.CloudOnly {
		return "", errors.New("unable to reach the Kubernetes API; use --cloudonly to go on without it")
	}
	if k.Verb == "delete instance" {
		return "Deleted " + k.Instance + ". Its group launches another.", c.deleteInstance(ctx, k.Instance)
	}
	return c.roll(ctx, k)
}

func (c *Cluster) deleteInstance(ctx context.Context, id string) error {
	c.mu.Lock()
	known := slices.ContainsFunc(c.machines, func(m *machine) bool { return m.ID == id })
	c.mu.Unlock()
	if !known {
		return fmt.Errorf("could not find instance %q; 'lifeboat doctor' names those that run now", id)
	}
	return c.terminate(ctx, func(m *machine) bool { return m.ID == id })
}

// validateTime is how long a roll waits for the cluster after each group.
const validateTime = time.Minute

// roll replaces group after group, masters first. Unless told --cloudonly, it stops at one that does not come up.
func (c *Cluster) roll(ctx context.Context, k KopsCommand) (string, error) {
	groups, err := k.choose(c.groups())
	if err != nil {
		return "", err
	}
	var rolled []string
	for _, g := range groups {
		if !k.Force && !c.needsUpdate(g) {
			continue
		}
		if err := c.Replace(ctx, []Group{g}, nil); err != nil {
			return "", err
		}
		rolled = append(rolled, g.InstanceGroup)
		if k.CloudOnly {
			continue
		}
		validating, cancel := context.WithTimeout(ctx, validateTime)
		err := c.WaitHealthy(validating)
		cancel()
		if err != nil {
			return "", fmt.Errorf("the cluster did not validate after %s was rolled: %w", g.InstanceGroup, err)
		}
	}
	if len(rolled) == 0 {
		return "No rolling-update required.", nil
	}
	return "Rolled " + strings.Join(rolled, ", ") + ".", nil
}

// choose returns the groups that the flags of rolling-update select.
func (k KopsCommand) choose(groups []Group) ([]Group, error) {
	for _, role := range k.Roles {
		if !slices.Contains([]string{"control-plane", "master", "apiserver", "node"}, role) {
			return nil, fmt.Errorf("%q is no role; use control-plane, apiserver or node", role)
		}
	}
	for _, name := range k.Groups {
		if !slices.ContainsFunc(groups, func(g Group) bool { return g.InstanceGroup == name }) {
			return nil, fmt.Errorf("the cluster has no instance group %q", name)
		}
	}
	return slices.DeleteFunc(groups, func(g Group) bool {
		return len(k.Groups) > 0 && !slices.Contains(k.Groups, g.InstanceGroup) || len(k.Roles) > 0 && !slices.ContainsFunc(k.Roles, g.hasRole)
	}), nil
}

func (g Group) hasRole(role string) bool {
	switch {
	case g.Master != "":
		return role == "control-plane" || role == "master"
	case g.APIServer:
		return role == "apiserver"
	}
	return role == "node"
}

// needsUpdate reports whether an instance of the group is from an earlier launch.
func (c *Cluster) needsUpdate(g Group) bool {
	group, _ := c.EC2.Groups.Get(g.Name)
	template, _ := c.EC2.Templates.Get(group.Template.ID)
	return slices.ContainsFunc(c.Instances(g), func(i fakeaws.Instance) bool {
		return i.TemplateVersion != len(template.Versions) || i.LaunchConfiguration != group.LaunchConfiguration
	})
}
