package health_test

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

// etcdAlone leaves the Kubernetes API out.
func etcdAlone(t *testing.T, spec sandbox.Spec) *bench {
	t.Helper()
	b := withRealEtcd(t, sandbox.Options{}, spec)
	b.access.Kubeconfig = ""
	return b
}

func (b *bench) etcdClient() *clientv3.Client {
	ca := b.EtcdCA("main")
	client, err := clientv3.New(clientv3.Config{Endpoints: b.EtcdEndpoints()[:1], TLS: ca.TLS(ca.Client("test")), Logger: zap.NewNop()})
	b.must(err)
	b.t.Cleanup(func() { client.Close() })
	return client
}

func TestEveryEtcdClusterIsReachedWithMintedCertificates(t *testing.T) {
	b := etcdAlone(t, sandbox.Spec{Masters: 1, Etcd: []string{"main", "events", "cilium"}})
	passes := []string{"pass etcd-members [main]", "pass etcd-members [events]", "pass etcd-leader [cilium]", "pass etcd-alarms [cilium]"}
	slices.Reverse(b.access.EtcdEndpoints)
	b.access.EtcdEndpoints[0] = " " + strings.TrimPrefix(b.access.EtcdEndpoints[0], "https://") + "/"
	b.sees(anything, "", passes...)
	b.sees(health.Expectation{SystemUID: "another"}, "system-uid")
	if !b.probe().Serves(t.Context(), "cilium") {
		t.Error("cilium is not seen to serve")
	}
	b.countsObjects()

	b.access.EtcdEndpoints = b.EtcdEndpoints()[:1]
	b.sees(anything, "", "pass etcd-members [main]", "skipped etcd-members [events]")
	if b.probe().Serves(t.Context(), "events") {
		t.Error("main was taken for events")
	}
	if runtime.GOOS == "linux" { // elsewhere the masters' addresses do not exist
		b.access.EtcdEndpoints = nil
		b.sees(anything, "", passes...)
	}

	// From outside, the members are reached through the API.
	b.access = health.Access{Kubeconfig: b.KubeconfigPath()}
	b.intercept(func(address string) bool { return !b.isBalancer(address) }, refuse)
	b.sees(anything, "", passes...)
	if !b.probe().Serves(t.Context(), "cilium") {
		t.Error("cilium is not seen to serve from outside")
	}
}

func TestCertificatesAreVerifiedBothWays(t *testing.T) {
	b := etcdAlone(t, sandbox.Spec{Masters: 1, Etcd: []string{"main"}})
	right, wrong := b.EtcdCA("main"), pki.NewCA("etcd-clients-ca")
	use := func(ca, client *pki.Keypair) {
		b.access.EtcdCACert, b.access.EtcdCert, b.access.EtcdKey = b.file(ca.CertPEM), b.file(client.CertPEM), b.file(client.KeyPEM)
	}
	b.Account.Deny("", "s3:*")
	b.sees(anything, "etcd evidence", "no etcd client certificate")
	use(right, right.Client("me"))
	b.sees(anything, "", "pass etcd-members")
	use(wrong, right.Client("me"))
	b.sees(anything, "etcd evidence", "unknown authority")
	use(right, wrong.Client("me"))
	b.sees(anything, "etcd evidence")
	b.access.EtcdEndpoints[0] = strings.Replace(b.access.EtcdEndpoints[0], "https", "http", 1)
	b.sees(anything, "etcd evidence")
}

func TestCompactionAlarmAndAStoppedMember(t *testing.T) {
	b := etcdAlone(t, mainOnly)
	b.sees(anything, "", "pass etcd-hashes", "pass etcd-leader", "each of 3 members of main serves")
	client := b.etcdClient()
	written, err := client.Put(t.Context(), "key", "value")
	b.must(err)
	_, err = client.Compact(t.Context(), written.Header.Revision, clientv3.WithCompactPhysical())
	b.must(err)
	b.sees(anything, "", "pass etcd-hashes")

	alarm := func(action pb.AlarmRequest_AlarmAction) {
		_, err := pb.NewMaintenanceClient(client.ActiveConnection()).Alarm(t.Context(), &pb.AlarmRequest{Action: action, MemberID: written.Header.MemberId, Alarm: pb.AlarmType_NOSPACE})
		b.must(err)
	}
	alarm(pb.AlarmRequest_ACTIVATE)
	b.sees(health.Expectation{ReadOnly: true}, "etcd-alarms", "NOSPACE on etcd-a")
	alarm(pb.AlarmRequest_DEACTIVATE)

	b.MustCause("zone-down")
	b.sees(anything, "attachment etcd etcd-members", "member main/c does not answer", "pass etcd-leader")
}

func TestDifferingHashes(t *testing.T) {
	b := etcdAlone(t, mainOnly)
	b.MustPut("key", "the true value")
	b.sees(anything, "", "pass etcd-hashes")
	_, err := b.etcdClient().Defragment(t.Context(), b.EtcdEndpoints()[2]) // which puts the value in the database file
	b.must(err)
	b.tamper(func(files engine.Files) {
		for name, content := range files {
			if strings.HasSuffix(name, "/db") {
				files[name] = bytes.ReplaceAll(content, []byte("the true value"), []byte("a forged value"))
			}
		}
	})
	b.sees(anything, "etcd-hashes", "hold different data", "pass etcd-members")

	b.access = health.Access{Kubeconfig: b.KubeconfigPath()}
	b.intercept(func(address string) bool { return !b.isBalancer(address) }, refuse)
	b.sees(anything, "etcd-hashes", "hold different data", "pass api-write", "skipped master-api")
}

func TestAWedgedMemberOfRealEtcd(t *testing.T) {
	b := etcdAlone(t, mainOnly)
	b.SetWriteLoad(true)
	b.restoreNaively(b.take(), "a", "b", "c")
	b.MustPut("the-rest", "take writes")
	b.sees(anything, "etcd etcd-members", "fail etcd-members [main/c]", "lifeboat repair member main/c", "2 members of main hold the same data")

	// From outside, only the load balancer answers, and it sends nothing to the stuck member.
	b.access = health.Access{Kubeconfig: b.KubeconfigPath()}
	b.intercept(func(address string) bool { return !b.isBalancer(address) }, refuse)
	b.sees(anything, "master-nodes api-endpoints", "pass api-write", "member main/c was not reached", "2 members of main hold the same data")
}
