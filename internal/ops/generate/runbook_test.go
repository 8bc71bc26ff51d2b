package generate_test

import (
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
)

func runbookOf(t *testing.T, c *fixture.Cluster) string {
	t.Helper()
	file, err := generate.Runbook(t.Context(), c.Target, generate.RunbookOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return file.Content
}

func TestRunbookNamesTheCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Members: []string{"1", "2", "3"}, Etcd: []string{"main", "events", "cilium"}, KMS: true})
		text := runbookOf(t, c)
		for _, volume := range c.Volumes() {
			wantText(t, text, true, volume.ID, volume.Tags["Name"], "--availability-zone "+volume.Zone)
		}
		for _, group := range c.MasterGroups {
			wantText(t, text, true, group.Name)
		}
		wantText(t, text, true, "--kms-key-id "+c.KMSKey, "hold_back cilium 1", "aws_ebs_volume.ebs-1-etcd-main-sandbox-example-com", "--instance-group-roles node --force")
		wantText(t, text, false, "<no value>", "{%")
	})
}

func TestRunbookKeepsTagsAndNamesText(t *testing.T) {
	var text string
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1, Tags: map[string]string{"note": hostile}})
		c.EC2.Groups.Add(fakeaws.Group{Name: "<b>|`x`", Max: 1, Desired: 1, Tags: fakeaws.Tags{"KubernetesCluster": c.Name, "k8s.io/role/master": "1"}})
		text = runbookOf(t, c)
	})
	var prose strings.Builder
	for i, part := range strings.Split(text, "\n```") {
		if i%2 == 0 {
			prose.WriteString(part)
		}
	}
	wantText(t, prose.String(), false, "<b>", "$(f)", "aws ec2 ")
	wantText(t, prose.String(), true, "| &#60;b&#62;&#124;&#96;x&#96; |")

	_, line, _ := strings.Cut(text, "--tag-specifications ")
	line, _, _ = strings.Cut(line, "\n")
	out, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+line).Output()
	var specifications []struct{ Tags []struct{ Key, Value string } }
	if err := errors.Join(err, json.Unmarshal(out, &specifications)); err != nil {
		t.Fatal(err)
	}
	if all := specifications[0].Tags; all[len(all)-1].Value != hostile {
		t.Errorf("the shell passes on %q", all)
	}
}

func TestRunbookRefusesAClusterThatIsNotSound(t *testing.T) {
	for want, spoil := range map[string]func(*fixture.Cluster){
		"2 live volumes": func(c *fixture.Cluster) { c.MustCause("mixed-volumes") },
		"0 live volumes": func(c *fixture.Cluster) { c.EC2.Volumes.Delete(c.Volumes()[0].ID) },
		"no master can mount": func(c *fixture.Cluster) {
			c.EC2.Volumes.Edit(c.Volumes()[0].ID, func(v *fakeaws.Volume) { delete(v.Tags, "k8s.io/etcd/main"); delete(v.Tags, "k8s.io/etcd/events") })
		},
		"at zero": func(c *fixture.Cluster) {
			c.EC2.Groups.Edit(c.MasterGroups[0].Name, func(g *fakeaws.Group) { g.Min, g.Desired = 0, 0 })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := fixture.Unreadable(t, sandbox.Spec{})
			spoil(c)
			if _, err := generate.Runbook(t.Context(), c.Target, generate.RunbookOptions{}); !errors.Is(err, failure.ErrRefused) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}
