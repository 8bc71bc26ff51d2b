//go:build e2e

package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

func (o operator) run(program string, args ...string) string {
	o.t.Helper()
	out, err := exec.CommandContext(o.t.Context(), program, args...).CombinedOutput()
	if err != nil {
		o.t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func TestE2EFsckAcceptsTheImages(t *testing.T) {
	o := withRealEtcd(t, oneMember)
	for range 12 { // enough for several WAL segments
		o.MustPut("big", strings.Repeat("x", 900<<10))
	}
	blocks, err := o.download(o.snapshot()[0].id)
	o.check(err)
	image, err := os.Create(filepath.Join(t.TempDir(), "image"))
	o.check(err)
	defer image.Close()
	o.check(image.Truncate(20 << 30))
	for offset, block := range blocks {
		_, err := image.WriteAt(block, offset)
		o.check(err)
	}
	if out := o.run("e2fsck", "-fn", image.Name()); strings.Contains(out, "? no") {
		t.Errorf("e2fsck would repair the image:\n%s", out)
	}
	if state := o.run("debugfs", "-R", "cat state", image.Name()); !strings.Contains(state, "etcd-a") {
		t.Errorf("state = %q", state)
	}
}

func TestE2ERealAPIServerTakesWritesAndFollowsARestore(t *testing.T) {
	program, err := exec.LookPath("kube-apiserver")
	if err != nil {
		t.Fatal(err)
	}
	o := operate(t, realtest.NewWith(t, sandbox.Options{APIServer: program}, sandbox.Spec{}))
	a := o.api()
	a.want(200, "GET", "/apis/apps/v1/deployments", "") // which the stand-in does not serve
	a.want(201, "POST", configMaps, `{"metadata":{"name":"before"},"data":{"value":"kept"}}`)
	o.wantValue("before", "kept")
	set := o.snapshot()
	a.want(201, "POST", configMaps, `{"metadata":{"name":"after"}}`)
	o.swap(set)
	o.SetBootOrder("c", "b", "a")
	o.scale(1)
	o.MustBeHealthy()
	a.want(200, "GET", configMaps+"/before", "")
	a.want(404, "GET", configMaps+"/after", "")
	a.want(200, "GET", "/api/v1/nodes/"+o.Instances(o.MasterGroups[0])[0].ID, "")
	if masters := a.masters(); len(masters.Addresses) != 3 {
		t.Errorf("endpoints = %+v", masters)
	}
}

func TestE2EDisastersOnRealEtcd(t *testing.T) {
	for _, d := range sandbox.Disasters() {
		t.Run(d.Name, func(t *testing.T) {
			t.Parallel()
			checkDisaster(d.Name)(t, withRealEtcd(t, mainOnly))
		})
	}
}
