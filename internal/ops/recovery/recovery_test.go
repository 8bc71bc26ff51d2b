package recovery_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/ops/recovery"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	identityFile = "../../formats/archive/testdata/identity.txt"
	publicKey    = "age1sf0qht09ce5nuyqy69yy966d93nsssxptwxlkvuln23v3tl6evrs8x70f2"
	caFile       = "pki/private/kubernetes-ca/keyset.yaml"
	// target is a new kops state store.
	target = "new-state"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// loss is a cluster that was deleted, and the files that its archive will hold.
type loss struct {
	*sandboxtest.Cluster
	t     *testing.T
	files map[string]string
}

func afterLoss(t *testing.T, test func(t *testing.T, l loss)) {
	synctest.Test(t, func(t *testing.T) {
		l := loss{sandboxtest.New(t, sandbox.Spec{Masters: 1, Workers: -1}), t, nil}
		l.files = l.stored(sandbox.Bucket)
		maps.DeleteFunc(l.files, func(name, _ string) bool { return !format.Holds(name) })
		l.files["pki/ssh/public/admin/old"] = "old SSH key"
		l.files["secrets/dockerconfig"] = "registry password"
		l.MustCause("cluster-deleted")
		l.Account.Buckets.Add(fakeaws.Bucket{Name: target, Region: "us-west-2"})
		test(t, l)
	})
}

// stored returns the cluster's files in a bucket.
func (l loss) stored(bucket string) map[string]string {
	files := map[string]string{}
	for _, object := range l.Account.Objects(bucket, l.Name+"/") {
		files[strings.TrimPrefix(object.Key, l.Name+"/")] = string(object.Body)
	}
	return files
}

func (l loss) put(name, body string) { l.Account.PutObject(target, l.Name+"/"+name, []byte(body)) }

// createElsewhere is kops create cluster in another region.
func (l loss) createElsewhere() string {
	spec := strings.NewReplacer(sandbox.Region, "us-west-2", sandbox.Bucket, target).Replace(l.files["config"])
	l.put("config", spec)
	l.put("instancegroup/control-plane-us-west-2a", "new group")
	l.put("pki/ssh/public/admin/new", "new SSH key")
	return spec
}

func (l loss) prepare(options recovery.Options) (*recovery.Plan, error) {
	var state []format.File
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		state = append(state, format.File{Name: name, Body: []byte(l.files[name])})
	}
	var file bytes.Buffer
	header := format.Header{Cluster: l.Name, Set: "s", Time: time.Now(), Etcd: []format.Etcd{{Name: "main"}}}
	w := must(format.NewWriter(&file, must(format.ParseRecipients([]string{publicKey})), header, state))
	must(w.Snapshot("main", 0))
	must(w.Finish())
	l.Account.PutObject(sandbox.Bucket, "s.age", file.Bytes())
	cluster := volumes.Cluster{State: "s3://" + target, AWS: l.Config()}
	connect := func() (aws.Config, error) { return cluster.AWS, nil }
	from := must(vault.Find(l.t.Context(), vault.Query{Name: sandbox.StateStore + "/s.age"}, connect, progress.Of(cluster, "read")))
	options.Identity = must(format.ReadIdentity(identityFile))
	return recovery.Prepare(l.t.Context(), cluster, from, options)
}

func (l loss) recover(options recovery.Options) *recovery.Plan {
	plan := must(l.prepare(options))
	must(0, plan.Execute(l.t.Context()))
	return plan
}

func (l loss) wantRefusal(options recovery.Options, saying string) {
	l.t.Helper()
	l.Account.ClearCalls()
	if _, err := l.prepare(options); !errors.Is(err, failure.ErrRefused) || !strings.Contains(err.Error(), saying) {
		l.t.Errorf("got %v, want a refusal saying %q", err, saying)
	}
	if slices.ContainsFunc(l.Account.Calls(), func(c fakeaws.Call) bool { return c.Mutating }) {
		l.t.Error("something was written")
	}
}

func TestEverythingGoesBeneathTheTarget(t *testing.T) {
	afterLoss(t, func(t *testing.T, l loss) {
		l.files["config"] += "  keyStore: s3://kops-state/keys\n  secretStore: file:///tmp\n  unknownField: kept\n"
		l.Account.ClearCalls()
		l.recover(recovery.Options{})
		for _, call := range l.Account.Calls() {
			if call.Mutating && (call.Params["Bucket"] != target || !strings.HasPrefix(call.Params["Key"], l.Name+"/")) {
				t.Errorf("%s %v", call.Action, call.Params)
			}
		}
		stored := l.stored(target)
		for name, body := range l.files {
			if name != "config" && stored[name] != body {
				t.Errorf("%s is %q", name, stored[name])
			}
		}
		if config := stored["config"]; strings.Contains(config, sandbox.Bucket) || strings.Contains(config, "/tmp") || !strings.Contains(config, "unknownField: kept") {
			t.Errorf("the spec is:\n%s", config)
		}
		state := must(kops.Read(t.Context(), "s3://"+target, l.Name, l.Config()))
		for _, etcd := range []string{"main", "events"} {
			if !must(state.Control(t.Context(), etcd)).Marker {
				t.Errorf("%s has no marker", etcd)
			}
		}
	})
}

func TestAPlantedSpecCannotLeadElsewhere(t *testing.T) {
	afterLoss(t, func(_ *testing.T, l loss) {
		honest := l.files["config"]
		for saying, config := range map[string]string{
			"is outside":                  honest + "  KEYSTORE: s3://kops-state/victim/pki\n",
			"not the name of an etcd":     strings.Replace(honest, "- name: events", "- name: ../../../victim", 1),
			`is the spec of "victim"`:     strings.Replace(honest, `"`+l.Name+`"`, "victim", 1),
			"lists no spec.etcdClusters":  "metadata: {name: " + l.Name + "}",
			"cluster spec in s3://kops-s": "[",
		} {
			l.files["config"] = config
			l.wantRefusal(recovery.Options{}, saying)
		}
	})
}

func TestASpecForAnotherRegionIsKept(t *testing.T) {
	afterLoss(t, func(t *testing.T, l loss) {
		l.wantRefusal(recovery.Options{Region: "us-west-2"}, "is for us-east-1")
		spec := l.createElsewhere()
		l.files["config"] += "  podCIDR: 100.96.0.0/11\n"
		l.Account.Inject(fakeaws.Fault{Action: "*", Code: "Unavailable", Match: func(c fakeaws.Call) bool {
			return c.Service == "ec2" && c.Region == sandbox.Region
		}})
		plan := l.recover(recovery.Options{Region: "us-west-2"})
		stored := l.stored(target)
		if stored["config"] != spec || stored[caFile] != l.files[caFile] || stored["backups/etcd/main/"+kops.MarkerFile] == "" {
			t.Errorf("the store has %q", slices.Collect(maps.Keys(stored)))
		}
		for _, name := range []string{"instancegroup/nodes", "pki/ssh/public/admin/old"} {
			if _, there := stored[name]; there {
				t.Errorf("%s came back", name)
			}
		}
		if len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0], "podCIDR") {
			t.Errorf("the warnings are %q", plan.Warnings)
		}

		l.files["config"] += "  encryptionConfig: true\n"
		l.wantRefusal(recovery.Options{}, "does not turn encryption on")
	})
}

func TestOtherKeysAreReplacedOnlyWhenAskedAndThenSaved(t *testing.T) {
	afterLoss(t, func(t *testing.T, l loss) {
		l.createElsewhere()
		l.put(caFile, "another CA")
		l.wantRefusal(recovery.Options{}, "has other keys")
		plan := l.recover(recovery.Options{ReplaceKeys: true})
		replaced := plan.Files[slices.IndexFunc(plan.Files, func(f *recovery.File) bool { return f.Action == recovery.Replace })]
		stored := l.stored(target)
		if saved := strings.TrimPrefix(replaced.SavedAs, "s3://"+target+"/"+l.Name+"/"); stored[caFile] != l.files[caFile] || stored[saved] != "another CA" {
			t.Errorf("%s holds %q", replaced.SavedAs, stored[saved])
		}
	})
}

func TestAFailureAtAnyWriteLeavesNoClusterAndCanBeRepeated(t *testing.T) {
	afterLoss(t, func(t *testing.T, l loss) {
		for writes := 0; ; writes++ {
			for _, object := range l.Account.Objects(target, "") {
				l.Account.DeleteObject(target, object.Key)
			}
			l.Account.Inject(fakeaws.Fault{Action: "PutObject", Code: "InvalidRequest", Skip: writes})
			err := must(l.prepare(recovery.Options{})).Execute(t.Context())
			l.Account.ClearFaults()
			if err == nil {
				return
			}
			if _, there := l.stored(target)["config"]; there {
				t.Fatalf("after %d writes kops would find a cluster", writes)
			}
			l.recover(recovery.Options{})
			if got, want := len(l.stored(target)), len(l.files)+2; got != want {
				t.Fatalf("after %d writes and a repeat there are %d files, not %d", writes, got, want)
			}
		}
	})
}

func TestOnlyAVolumeThatHoldsDataIsPreferredToTheArchive(t *testing.T) {
	afterLoss(t, func(t *testing.T, l loss) {
		tags := fakeaws.Tags(volumetags.Identity(l.Name, "main", "a", []string{"a"}))
		l.EC2.Volumes.Add(fakeaws.Volume{Tags: tags, Created: time.Now().Add(time.Hour)})
		if left := must(l.prepare(recovery.Options{})).Left; len(left.Volumes) > 0 {
			t.Errorf("the blank volume %v counts", left.Volumes)
		}
		l.EC2.Volumes.Add(fakeaws.Volume{Tags: tags, Created: time.Now().Add(time.Hour), SnapshotID: "snap-1"})
		if left := must(l.prepare(recovery.Options{})).Left; len(left.Volumes) != 1 {
			t.Errorf("with a restored volume, %v are left", left.Volumes)
		}
	})
}

func TestMastersThatStartAfterThePlanStopIt(t *testing.T) {
	afterLoss(t, func(t *testing.T, l loss) {
		plan := must(l.prepare(recovery.Options{}))
		l.EC2.Instances.Add(fakeaws.Instance{Tags: fakeaws.Tags{"KubernetesCluster": l.Name, "k8s.io/role/master": "1"}})
		if err := plan.Execute(t.Context()); !errors.Is(err, failure.ErrRefused) || len(l.stored(target)) > 0 {
			t.Errorf("got %v, and %d files", err, len(l.stored(target)))
		}
	})
}

func TestNoAdviceLeadsBackToTheArchivesIssuer(t *testing.T) {
	afterLoss(t, func(t *testing.T, l loss) {
		const field = "  serviceAccountIssuerDiscovery: {discoveryStore: %q}\n"
		spec := l.createElsewhere()
		l.files["config"] += fmt.Sprintf(field, "s3://old")
		for store, says := range map[string]string{"s3://new": "Replace the service-account key", "s3://old/": "name a new one", "": "a bucket of your own"} {
			l.put("config", spec+fmt.Sprintf(field, store))
			plan := must(l.prepare(recovery.Options{}))
			newIssuer := strings.Contains(plan.Next(recovery.Invocation{})[0], "create keypair service-account")
			if len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0], says) || newIssuer != (store == "s3://new") {
				t.Errorf("with %q the issuer is new: %t, and the warnings are %q", store, newIssuer, plan.Warnings)
			}
		}
	})
}
