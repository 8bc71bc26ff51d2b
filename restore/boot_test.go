package restore_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

// oneMaster is the cheapest cluster, for the checks that do not depend on its size.
var oneMaster = sandbox.Spec{Masters: 1, Etcd: []string{"main"}, Workers: -1}

func deleteState(key string) func(*scene) {
	return func(s *scene) { s.Account.DeleteObject(sandbox.Bucket, s.Name+"/"+key) }
}

func (s *scene) checks() []restore.Check {
	s.t.Helper()
	return s.prepare(restore.Options{}).Summary().Checks
}

// TestWhatStopsNodeupIsRefused also replaces the master, to show that each refusal is deserved.
func TestWhatStopsNodeupIsRefused(t *testing.T) {
	const config = "igconfig/control-plane/control-plane-us-east-1a/nodeupconfig.yaml"
	for name, test := range map[string]struct {
		kops  sandbox.Kops
		cause func(*scene)
		says  string
	}{
		"config gone":                {"", deleteState(config), "nodeupconfig.yaml is missing"},
		"config edited":              {"", putState(config, "CAs: {}\n"), "does not have the hash"},
		"config of an old kops gone": {sandbox.KopsMaster, deleteState("igconfig/master/master-us-east-1a/nodeupconfig.yaml"), "is missing"},
		"keyset gone":                {sandbox.KopsMaster, deleteState("pki/private/etcd-clients-ca/keyset.yaml"), "etcd-clients-ca/keyset.yaml is missing"},
		"keyset replaced":            {"", func(s *scene) { s.ReplaceKeyset("kubernetes-ca") }, "which the nodeup config pins"},
		"keyset damaged":             {"", putState("pki/private/service-account/keyset.yaml", "spec: ["), "is not a kops keyset"},
		"manifest gone":              {"", deleteState("manifests/etcd/main-control-plane-us-east-1a.yaml"), "main-control-plane-us-east-1a.yaml is missing"},
		"encryption config gone": {"", func(s *scene) {
			s.encryptWith(aescbc("key1", 'a'), plain)
			deleteState("secrets/encryptionconfig")(s)
		}, "encryptionconfig is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := oneMaster
			spec.Kops = test.kops
			play(t, spec, func(s *scene) {
				test.cause(s)
				s.Account.ClearCalls()
				plan := s.prepare(restore.Options{})
				s.finding(plan.Summary().Checks, "launch", "fail", test.says)
				_, err := plan.Execute(s.t.Context())
				s.fails(err, volumes.ErrRefused, "launch")
				if changes := s.changes(); len(changes) > 0 {
					s.t.Errorf("changes: %v", changes)
				}
				s.holds("later")
				s.must(s.Replace(s.t.Context(), s.MasterGroups, nil))
				if console := s.master(0).Console; !strings.Contains(console, "error running nodeup") {
					s.t.Errorf("a new master says %q", console)
				}
			})
		})
	}
}

func TestAnUpdateWritesTheNodeupConfigAgain(t *testing.T) {
	play(t, oneMaster, func(s *scene) {
		s.Account.DeleteObject(sandbox.Bucket, s.NodeupKey(s.MasterGroups[0]))
		if fix := s.finding(s.checks(), "launch", "fail", "missing").Fix; !strings.Contains(fix, "kops update cluster --target terraform") {
			s.t.Errorf("the fix is %q", fix)
		}
		s.must(s.KopsUpdate())
		s.mustRestore(restore.Options{})
	})
}

// isStateFile reports whether a call reads one of these directories of the kops state store.
func isStateFile(call fakeaws.Call, dirs ...string) bool {
	return call.Action == "GetObject" && slices.ContainsFunc(dirs, func(dir string) bool {
		return strings.Contains(call.Params["Key"], "/"+dir)
	})
}

func TestFilesThatMayNotBeReadStopNoRestore(t *testing.T) {
	for name, dirs := range map[string][]string{
		"no configuration or key": {"igconfig/", "secrets/", "pki/private/service-account/"},
		"no private file":         {"secrets/", "pki/private/"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, oneMaster, func(s *scene) {
				s.encryptWith(aescbc("key1", 'a'))
				s.set = s.take()
				s.MustPut("data", "saved")
				s.Account.Inject(fakeaws.Fault{Action: "GetObject", Code: "AccessDenied", Match: func(c fakeaws.Call) bool { return isStateFile(c, dirs...) }})
				result, err := s.restore(restore.Options{})
				s.must(err)
				s.finding(result.Preflight, "launch", "skipped", "cannot look at")
				s.finding(result.Preflight, "identity", "skipped", "encryption config")
			})
		})
	}
}

func TestTheScheduledJobAsksForNoPrivateFile(t *testing.T) {
	for _, kops := range []sandbox.Kops{"1.21.5", sandbox.KopsControlPlane} {
		t.Run(string(kops), func(t *testing.T) {
			spec := oneMaster
			spec.Kops = kops
			play(t, spec, func(s *scene) {
				s.encryptWith(aescbc("key1", 'a'))
				s.Account.ClearCalls()
				set := s.take()
				checks, err := restore.Preflight(s.t.Context(), s.target, restore.Options{Set: set.ID})
				s.must(err)
				s.finding(checks, "launch", "pass", "boots from")
				s.finding(checks, "identity", "pass", "the CA and the service-account keys")
				for _, call := range s.Account.Calls() {
					if isStateFile(call, "secrets/", "pki/private/") {
						s.t.Errorf("it read %v", call.Params["Key"])
					}
				}
			})
		})
	}
}

func TestControlFilesAreLookedForWhereTheAppliedSpecHasThem(t *testing.T) {
	play(t, oneMaster, func(s *scene) {
		config, _ := s.Account.Object(sandbox.Bucket, s.Name+"/config")
		putState("config", strings.ReplaceAll(string(config.Body), "/backups/etcd/", "/not-applied/"))(s)
		s.finding(s.checks(), "control-files", "pass", "has its marker")
	})
}

func TestVersionsThatMastersMoveFromByThemselvesOnlyWarn(t *testing.T) {
	for saved, wanted := range map[string]string{"3.5.21": "3.6.12", "3.6.5": "3.6.12", "3.6.12": "3.6.5"} {
		t.Run(saved, func(t *testing.T) {
			spec := oneMaster
			spec.EtcdVersion = saved
			play(t, spec, func(s *scene) {
				s.must(s.Upgrade("", wanted))
				s.finding(s.mustRestore(restore.Options{}).Preflight, "versions", "warn", "move to "+wanted+" by themselves")
			})
		})
	}
}

func editAppliedSpec(old, edited string) func(*scene) {
	return func(s *scene) {
		spec, _ := s.Account.Object(sandbox.Bucket, s.Name+"/cluster-completed.spec")
		putState("cluster-completed.spec", strings.Replace(string(spec.Body), old, edited, 1))(s)
	}
}

func TestVersionsThatMastersMayLack(t *testing.T) {
	play(t, oneMaster, func(s *scene) {
		editAppliedSpec("kubernetesVersion: 1.34.3", "kubernetesVersion: 1.33.1")(s)
		s.finding(s.checks(), "versions", "warn", "an older API server")
		putState(controlSpec, `{"etcdVersion":"3.6.5"}`)(s)
		putState("kops-version.txt", "1.34.0")(s)
		s.finding(s.checks(), "versions", "fail", "older than the set's kops")
		editAppliedSpec("  - name: main\n", "  - name: main\n    image: example.com/etcd:3.6.5\n")(s)
		s.finding(s.checks(), "versions", "fail", "has no other version")
	})
}

func TestABlankMemberIsPromisedToComeBackOnlyWhereItWould(t *testing.T) {
	play(t, sandbox.Spec{Etcd: []string{"main"}, Workers: -1}, func(s *scene) {
		blank := func(says string) restore.Check {
			return s.finding(s.prepare(restore.Options{LeaveOut: []string{"main/b"}}).Summary().Checks, "set", "warn", says)
		}
		blank("and then its data from the other members")
		putState(controlSpec, `{"etcdVersion":"3.6.13"}`)(s)
		if fix := blank("waits until the others run").Fix; !strings.Contains(fix, "etcdctl member remove") {
			s.t.Errorf("the fix is %q", fix)
		}
		editAppliedSpec("  - name: main\n", "  - name: main\n    manager:\n      image: example.com/etcd-manager:old\n")(s)
		blank("pins it to example.com/etcd-manager:old")
	})
}
