package health_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
	"github.com/lifeboat/lifeboat/volumes"
)

var anything health.Expectation

func TestAHealthyClusterPassesAndKeepsNoMark(t *testing.T) {
	modelled(t, sandbox.Spec{Etcd: []string{"main", "events", "leases", "cilium"}}, func(b *bench) {
		api, err := b.probe().API()
		b.must(err)
		uid, err := api.SystemUID(b.t.Context())
		b.must(err)
		b.must(api.CreateConfigMap(b.t.Context(), "kube-system", "lifeboat-verify", nil)) // as a killed run leaves it
		b.sees(health.Expectation{SystemUID: uid}, "", "pass volumes", "pass attachment", "pass api ", "pass api-read [leases]", "pass api-write",
			"pass master-api", "pass master-nodes", "pass worker-nodes", "pass api-endpoints", "pass system-uid", "skipped etcd ")
		if _, err := api.ConfigMap(b.t.Context(), "kube-system", "lifeboat-verify"); !errors.Is(err, apiserver.ErrNotFound) {
			b.t.Errorf("the mark is left: %v", err)
		}
		b.sees(health.Expectation{SystemUID: "another", ReadOnly: true}, "system-uid", "skipped api-write")
	})
}

func TestVolumes(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		b.access.CloudOnly = true
		first := b.Volumes()[0]
		b.sees(health.Expectation{Volumes: map[volumes.Member]string{{Etcd: "main", Name: "a"}: "vol-1"}}, "volumes", first.ID+" instead of vol-1")
		twin := b.EC2.Volumes.Add(fakeaws.Volume{Zone: first.Zone, Tags: maps.Clone(first.Tags)})
		b.sees(anything, "volumes", "several live volumes", twin.ID)
		b.EC2.Volumes.Delete(twin.ID)
		b.sees(anything, "", "skipped api [] --cloudonly")
		b.MustCause("zone-down")
		b.sees(anything, "attachment", "[main/c]", "[events/c]")
		b.Account.Deny("", "ec2:DescribeVolumes")
		b.sees(anything, "evidence", "skipped volumes")
	})
}

func TestRestoredNodesOfDeadMastersDoNotCount(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		dead, set := b.master(0).ID, b.take()
		b.SetBoot(sandbox.Boot{Ready: sandbox.Never})
		b.restoreNaively(set)
		time.Sleep(time.Minute)
		if report := b.probe().Look(b.t.Context(), anything); report.Absence(dead) != "" {
			b.t.Fatal("the dead master's node is not there to mislead")
		}
		b.sees(anything, "master-nodes", b.master(0).ID+" is not Ready")
	})
}

func TestAWedgedMemberIsFoundBehindTheLoadBalancer(t *testing.T) {
	modelled(t, mainOnly, func(b *bench) {
		b.SetWriteLoad(true)
		b.restoreNaively(b.take(), "a", "b", "c")
		time.Sleep(time.Minute)
		b.sees(anything, "master-api master-nodes api-endpoints", "pass api ", "pass api-write", "fail master-api ["+b.master(2).ID)
	})
}

func TestWorkersThatHaveNotJoinedOnlyWarn(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		b.MustCause("dns-placeholder")
		b.sees(anything, "", "warn worker-nodes [] 2 of 2")
	})
}

// intercept makes dials to addresses that match end as fail says.
func (b *bench) intercept(match func(address string) bool, fail func(context.Context) error) {
	b.access.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if match(address) {
			return nil, fail(ctx)
		}
		return b.Dial(ctx, network, address)
	}
}

func drop(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
func refuse(context.Context) error   { return syscall.ECONNREFUSED }

func (b *bench) isBalancer(address string) bool {
	return strings.Contains(string(b.Kubeconfig()), "https://"+address)
}

func TestAMasterThatRefusesFailsAndOneOutOfReachIsSkipped(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		one := func(address string) bool { return address == b.master(1).PrivateIP+":443" }
		b.intercept(one, refuse)
		b.sees(anything, "master-api", "["+b.master(1).ID+"]", "connection refused")
		b.intercept(one, drop)
		b.sees(anything, "", "skipped master-api ["+b.master(1).ID+"]")
		b.intercept(func(address string) bool { return !b.isBalancer(address) }, refuse)
		b.sees(anything, "", "skipped master-api []")
	})
}

func TestAddressesThatDropPacketsSlowOnlyTheFirstRound(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		b.intercept(func(address string) bool { return !b.isBalancer(address) }, drop)
		probe := b.probe()
		for _, limit := range []time.Duration{3 * time.Second, time.Second / 2, time.Second / 2} {
			started := time.Now()
			if got := results(probe.Check(b.t.Context(), anything)); !got.match("", nil) || time.Since(started) > limit {
				b.t.Errorf("after %s:\n%s", time.Since(started), got)
			}
		}
	})
}

func TestLaterRoundsReuseConnections(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		var dials atomic.Int32
		b.intercept(func(address string) bool {
			if strings.HasSuffix(address, ":443") {
				dials.Add(1)
			}
			return false
		}, nil)
		probe := b.probe()
		for range 50 {
			probe.Check(b.t.Context(), anything)
		}
		if n := dials.Load(); n > 40 {
			b.t.Errorf("%d connections to the API in 50 rounds", n)
		}
	})
}

func TestADeadLoadBalancerFailsThoughTheMastersAnswer(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		b.intercept(b.isBalancer, drop)
		b.sees(anything, "api", "a master's own, at", "pass master-nodes")
		if !b.probe().Serves(b.t.Context(), "events") {
			b.t.Error("events is not seen to serve")
		}
	})
}

func TestOnlyTheClustersOwnContextIsUsed(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		other := b.Neighbour(sandbox.Spec{Name: "other.example.com"})
		b.access.Kubeconfig = other.KubeconfigPath()
		if _, err := health.New(b.t.Context(), b.cluster, b.access); !errors.Is(err, volumes.ErrUsage) {
			b.t.Errorf("a named kubeconfig without the cluster's context gave %v", err)
		}
		b.access.Context = other.Name
		b.sees(anything, "master-nodes api-endpoints", "skipped api-write", "another cluster's")
	})
}

func (b *bench) editKubeconfig(field string, value []byte) {
	edited := regexp.MustCompile(field+`: .*`).ReplaceAll(b.Kubeconfig(), []byte(field+": "+base64.StdEncoding.EncodeToString(value)))
	b.access.Kubeconfig = b.file(edited)
}

func TestAKubeconfigThatDoesNotFit(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		b.editKubeconfig("certificate-authority-data", pki.NewCA("other").CertPEM)
		b.sees(anything, "api evidence", "unknown authority", "kops export kubeconfig --admin")
		b.access.Kubeconfig = b.file(regexp.MustCompile(`(?s)  user:\n    client-cert.*`).ReplaceAll(b.Kubeconfig(), []byte("  user: {token: stale}\n")))
		b.sees(anything, "api", "the server rejects it", "kops export kubeconfig --admin")
	})
}

func TestServes(t *testing.T) {
	modelled(t, sandbox.Spec{Etcd: []string{"main", "events", "cilium"}}, func(b *bench) {
		want := func(probe *health.Probe, etcd string, canTell, serves bool) {
			b.t.Helper()
			if probe.CanTell(etcd) != canTell || probe.Serves(b.t.Context(), etcd) != serves {
				b.t.Errorf("%s: want CanTell %t and Serves %t", etcd, canTell, serves)
			}
		}
		b.cluster.State = ""
		probe := b.probe()
		want(probe, "main", true, true)
		want(probe, "events", true, true)
		want(probe, "cilium", false, false)
		b.access.CloudOnly = true
		want(b.probe(), "main", false, false)
		b.MustCause("bad-rollout")
		want(probe, "main", true, false)
		want(probe, "events", true, false)
	})
}

func TestDescribeSaysWhatCannotBeVerified(t *testing.T) {
	modelled(t, sandbox.Spec{Masters: 1}, func(b *bench) {
		for phrase, access := range map[string]health.Access{
			"context " + b.Name: b.access, "--cloudonly, nothing will show": {CloudOnly: true}, "API will not be asked": {Dial: b.Dial},
			"at --etcd-endpoints": {EtcdEndpoints: []string{"127.0.0.1:4001"}, Dial: b.Dial},
		} {
			b.access = access
			if means := strings.Join(b.probe().Describe(), " "); !strings.Contains(means, phrase) {
				b.t.Errorf("no word of %q in %s", phrase, means)
			}
		}
	})
}

func TestBadFlagsAreUsageErrors(t *testing.T) {
	modelled(t, sandbox.Spec{Masters: 1}, func(b *bench) {
		junk, pair := b.file([]byte("{junk")), pki.NewCA("ca")
		for phrase, access := range map[string]health.Access{
			"no such file":       {Kubeconfig: junk + ".gone"},
			"kubeconfig":         {Kubeconfig: junk},
			`no context "prod"`:  {Kubeconfig: b.KubeconfigPath(), Context: "prod"},
			"not an endpoint":    {EtcdEndpoints: []string{"localhost"}},
			"no PEM certificate": {EtcdCACert: junk},
			"go together":        {EtcdCert: b.file(pair.CertPEM)},
			"does not match":     {EtcdCert: b.file(pair.CertPEM), EtcdKey: b.file(pki.NewCA("other").KeyPEM)},
			"needs a CA":         {EtcdEndpoints: []string{"127.0.0.1:4001"}},
		} {
			_, err := health.New(b.t.Context(), volumes.Cluster{Name: b.Name, AWS: b.Config()}, access)
			if !errors.Is(err, volumes.ErrUsage) || !strings.Contains(err.Error(), phrase) {
				b.t.Errorf("error = %v, want bad usage with %q", err, phrase)
			}
		}
	})
}

func TestObjectsAreCountedThroughTheAPI(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) { b.countsObjects() })
}

func (b *bench) countsObjects() {
	b.t.Helper()
	b.must(b.Load(b.t.Context(), 20))
	counts, err := b.probe().CountObjects(b.t.Context(), []string{"secrets", "nodes"})
	b.must(err)
	if nodes := b.Spec().Masters + b.Spec().Workers; counts["secrets"] != 6 || counts["nodes"] != nodes {
		b.t.Errorf("counts = %v, want 6 secrets and %d nodes", counts, nodes)
	}
}

func TestMastersAreAskedAtTheirPublicAddresses(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(b *bench) {
		private := map[string]string{}
		for i := range b.MasterGroups {
			public := fmt.Sprintf("127.255.0.%d", i+1)
			private[public] = b.master(i).PrivateIP
			b.EC2.Instances.Edit(b.master(i).ID, func(instance *fakeaws.Instance) { instance.PublicIP = public })
		}
		b.access.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if host, port, _ := net.SplitHostPort(address); private[host] != "" {
				return b.Dial(ctx, network, net.JoinHostPort(private[host], port))
			} else if !b.isBalancer(address) {
				return nil, drop(ctx)
			}
			return b.Dial(ctx, network, address)
		}
		b.sees(anything, "", "each of 3 masters serves the API at its own address")
	})
}

func TestAKubeconfigThatDoesNotWorkIsReplacedInMidRun(t *testing.T) {
	for name, user := range map[string]string{"no user": "{}", "rejected token": "{token: stale}"} {
		t.Run(name, func(t *testing.T) {
			modelled(t, sandbox.Spec{Masters: 1}, func(b *bench) {
				b.access.Kubeconfig = b.file(regexp.MustCompile(`(?s)  user:\n    client-cert.*`).ReplaceAll(b.Kubeconfig(), []byte("  user: "+user+"\n")))
				probe := b.probe()
				if warned := strings.Contains(strings.Join(probe.Describe(), " "), "has no user"); warned != (name == "no user") {
					b.t.Errorf("the plan says %q", probe.Describe())
				}
				if got := results(probe.Check(b.t.Context(), anything)); !got.match("api", nil) {
					b.t.Errorf("before the export:\n%s", got)
				}
				b.must(os.WriteFile(b.access.Kubeconfig, b.Kubeconfig(), 0o600))
				if got := results(probe.Check(b.t.Context(), anything)); !got.match("", []string{"pass api-write"}) {
					b.t.Errorf("after the export:\n%s", got)
				}
			})
		})
	}
}
