package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

func (o operator) kops(line string) {
	o.t.Helper()
	_, err := o.Kops(o.t.Context(), strings.Fields(line)...)
	o.check(err)
}

// saved copies a file of the state store, and returns the command that puts it back.
func (o operator) saved(path string) string {
	object, _ := o.Account.Object(sandbox.Bucket, o.Name+"/"+path)
	file := filepath.Join(o.t.TempDir(), "old.yaml")
	o.check(os.WriteFile(file, object.Body, 0o600))
	return "replace -f " + file
}

func TestOnlyTheWholeOldSpecCuresAFailedUpgrade(t *testing.T) {
	for _, launcher := range []sandbox.Launcher{sandbox.LaunchTemplate, sandbox.LaunchConfiguration} {
		modelled(t, sandbox.Spec{Etcd: []string{"main"}, Launcher: launcher}, func(t *testing.T, o operator) {
			oldCluster, oldGroup := o.saved("config"), o.saved("instancegroup/"+o.MasterGroups[2].InstanceGroup)
			o.MustPut("key", "value")
			o.MustCause("upgrade-failed")
			const update = "update cluster --yes --allow-kops-downgrade"
			roll := "rolling-update cluster --cloudonly --force --yes --instance-group " + o.MasterGroups[1].InstanceGroup + "," + o.MasterGroups[2].InstanceGroup
			if _, err := o.Kops(t.Context(), "rolling-update", "cluster", "--yes"); err == nil {
				t.Error("kops rolled with the API down and no --cloudonly")
			}
			for _, notEnough := range []string{update, oldCluster} {
				o.kops(notEnough)
				o.kops(roll)
				o.stays(sandbox.Down, "main/b", "main/c")
			}
			o.kops(update)
			o.kops(roll)
			o.waitFor(sandbox.Serving, "main/a", "main/b")
			o.stays(sandbox.Down, "main/c")

			o.kops(oldGroup)
			o.kops(update)
			o.kops("delete instance --yes " + o.Instances(o.MasterGroups[2])[0].ID)
			o.waitFor(sandbox.Serving, "main/a", "main/b", "main/c")
			o.wantValue("key", "value")
		})
	}
}
