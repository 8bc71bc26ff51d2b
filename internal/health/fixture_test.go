package health_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestMain(m *testing.M) {
	os.Setenv("KUBECONFIG", os.DevNull)
	os.Exit(m.Run())
}

var mainOnly = sandbox.Spec{Etcd: []string{"main"}}

// bench is a sandbox cluster, and how it is to be reached.
type bench struct {
	*sandboxtest.Cluster
	t       *testing.T
	cluster volumes.Cluster
	access  health.Access
}

func newBench(t *testing.T, c *sandboxtest.Cluster) *bench {
	return &bench{c, t, volumes.Cluster{Name: c.Name, AWS: c.Config(), State: sandbox.StateStore}, health.Access{Kubeconfig: c.KubeconfigPath(), Dial: c.Dial}}
}

// modelled runs a test in a bubble, which also fails it if a goroutine outlives its probe.
func modelled(t *testing.T, spec sandbox.Spec, test func(*bench)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newBench(t, sandboxtest.New(t, spec))) })
}

func withRealEtcd(t *testing.T, options sandbox.Options, spec sandbox.Spec) *bench {
	t.Helper()
	t.Parallel()
	options.AWS = fakeaws.Settings{ShutdownTime: -1, SnapshotInterval: -1}
	b := newBench(t, realtest.NewWith(t, options, spec))
	b.SetBoot(sandbox.Boot{})
	b.access.EtcdEndpoints = b.EtcdEndpoints()
	return b
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) file(content []byte) string {
	path := filepath.Join(b.t.TempDir(), "file")
	b.must(os.WriteFile(path, content, 0o600))
	return path
}

func (b *bench) probe() *health.Probe {
	b.t.Helper()
	probe, err := health.New(b.t.Context(), b.cluster, b.access)
	b.must(err)
	b.t.Cleanup(probe.Close)
	return probe
}

func (b *bench) master(i int) fakeaws.Instance { return b.Instances(b.MasterGroups[i])[0] }

// results holds a line for each check, as "fail api [resource] detail -> fix".
type results []check.Result

func (r results) String() string {
	var text strings.Builder
	for _, c := range r {
		fmt.Fprintf(&text, "%s %s [%s] %s -> %s\n", c.Status, c.ID, c.Resource, c.Detail, c.Fix)
	}
	return text.String()
}

// match reports whether exactly the checks with these ids fail, and all phrases are there.
func (r results) match(failing string, phrases []string) bool {
	var ids []string
	for _, c := range check.Failures(r) {
		ids = append(ids, c.ID)
	}
	slices.Sort(ids)
	return slices.Equal(slices.Compact(ids), slices.Sorted(strings.FieldsSeq(failing))) &&
		!slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(r.String(), phrase) })
}

// sees looks with a new probe until the results match. The model gets one look.
func (b *bench) sees(expect health.Expectation, failing string, phrases ...string) {
	b.t.Helper()
	probe := b.probe()
	defer probe.Close()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		if got := results(probe.Check(b.t.Context(), expect)); got.match(failing, phrases) {
			return
		} else if b.Endpoint() == "" || time.Now().After(deadline) {
			b.t.Fatalf("want failures %q and %q, got\n%s", failing, phrases, got)
		}
	}
}

// take snapshots every member.
func (b *bench) take() []snapshot.Snapshot {
	b.t.Helper()
	set, err := snapshot.Take(b.t.Context(), b.cluster, snapshot.TakeOptions{})
	b.must(err)
	return set.Snapshots
}

// swap puts a volume made from a snapshot in the place of the detached one that it was taken of.
func (b *bench) swap(s snapshot.Snapshot) error {
	old, _ := b.EC2.Volumes.Get(s.VolumeID)
	b.EC2.Volumes.Delete(old.ID)
	_, err := cloud.EC2(b.Config()).CreateVolume(b.t.Context(), &ec2.CreateVolumeInput{
		SnapshotId: &s.SnapshotID, AvailabilityZone: &old.Zone,
		TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeVolume, Tags: cloud.TagList(old.Tags)}},
	})
	return err
}

// restoreNaively boots all members on their snapshots, in the order given.
func (b *bench) restoreNaively(set []snapshot.Snapshot, order ...string) {
	b.t.Helper()
	b.SetBootOrder(order...)
	b.must(b.Replace(b.t.Context(), b.MasterGroups, func() error {
		for _, s := range set {
			b.must(b.swap(s))
		}
		return nil
	}))
}

// tamper edits the files of member c while it is down.
func (b *bench) tamper(edit func(engine.Files)) {
	b.t.Helper()
	b.must(b.Replace(b.t.Context(), b.MasterGroups[2:], func() error {
		s := b.take()[2]
		b.must(b.Damage(s.SnapshotID, edit))
		return b.swap(s)
	}))
}
