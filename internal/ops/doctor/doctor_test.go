package doctor_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestAMissingPermissionSkipsItsCheckAndNoOther(t *testing.T) {
	for action, id := range map[string]string{
		"ec2:DescribeRouteTables": "route", "route53:*": "api-record", "iam:GetInstanceProfile": "instance-profile", "ec2:DescribeImages": "image",
		"ec2:DescribeSnapshots": "backups", "ec2:DescribeVolumes": "duplicate-volumes", "ec2:DescribeInstances": "not-joined",
		"autoscaling:DescribeAutoScalingGroups": "failed-launch", "ec2:DescribeLaunchTemplateVersions": "image", "s3:*": "unfinished-restore",
	} {
		t.Run(action, func(t *testing.T) {
			admit(t, sandbox.Spec{}, func(p *patient) {
				p.snapshot()
				p.Account.Deny("", action)
				d := p.examine().says("skipped " + id + " ")
				if len(check.Failures(slices.Concat(d.Causes, d.Symptoms))) > 0 || !slices.ContainsFunc(d.Causes, func(r check.Result) bool { return r.ID == "quorum" && r.Status == check.Pass }) {
					p.t.Errorf("got %s", d)
				}
			})
		})
	}
}

func TestARoleThatMayNotRestoreCanStillExamine(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		p.Account.Deny("", "ec2:CreateVolume", "ec2:DeleteTags")
		p.examine().is(doctor.Healthy)
	})
}

func TestConsoleOutputIsEscapedCutAndOptional(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.MustCause("no-nat-route")
		p.EC2.Instances.Edit(p.Instances(p.MasterGroups[2])[0].ID, func(i *fakeaws.Instance) {
			i.Console = strings.Repeat("early\r\n", 100) + strings.Repeat("x", 5000) + "\n\x1b[2Jlast\a\xff\r\n\n"
		})
		lines := p.examine().Consoles[0].Lines
		if n := len(lines); n != 15 || lines[0] != "early" || len(lines[n-2]) > 400 || lines[n-1] != `\x1b[2Jlast\a\xff` {
			p.t.Errorf("lines = %q", lines)
		}
		p.Account.Deny("", "ec2:GetConsoleOutput")
		p.examine().is(doctor.DoNotRestore, "route").says("skipped console")
	})
}

func TestARevivedVolumeNeedsNoRestore(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		old := p.Volumes()[0].ID
		p.restore()
		p.TerraformApply()
		p.examine().is(doctor.DoNotRestore, "revived-volumes", "duplicate-volumes").says("volume " + old + " was retired by")
	})
}

func TestAnUnfinishedRestoreIsToBeResumed(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		ctx, cancel := context.WithCancel(p.t.Context())
		defer cancel()
		p.cluster.Progress = func(e volumes.Event) {
			if e.Step == "release" {
				cancel()
			}
		}
		if _, err := p.plan().Execute(ctx); err == nil {
			p.t.Fatal("the restore was not interrupted")
		}
		if d := p.examine().says("fail unfinished-restore", "--resume"); d.Verdict != doctor.Resume {
			p.t.Errorf("got %s", d)
		}
	})
}

func TestMissingVolumes(t *testing.T) {
	for name, want := range map[string]struct {
		lost    int
		verdict doctor.Verdict
	}{"a minority": {1, doctor.DoNotRestore}, "a majority": {2, doctor.Restore}, "all": {3, doctor.Restore}} {
		t.Run(name, func(t *testing.T) {
			admit(t, sandbox.Spec{}, func(p *patient) {
				p.snapshot()
				p.must(p.Replace(p.t.Context(), p.MasterGroups[:want.lost], func() error {
					for _, v := range p.Volumes() {
						if v.Attachment.InstanceID == "" {
							p.EC2.Volumes.Delete(v.ID)
						}
					}
					return nil
				}))
				time.Sleep(time.Hour)
				if d := p.examine().says("fail missing-volumes [main/a]"); d.Verdict != want.verdict {
					p.t.Errorf("want %s, got %s", want.verdict, d)
				}
			})
		})
	}
}

func TestMastersThatWereScaledDownNeedNoRestore(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		for _, g := range p.MasterGroups {
			p.must(masters.Of(p.Name, p.Config()).Resize(p.t.Context(), g.Name, masters.Size{}))
		}
		time.Sleep(time.Hour)
		p.examine().is(doctor.DoNotRestore, "scaled-down").says("warn api-record", "too few masters run")
	})
}

func TestARecordOfADeadMaster(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.Account.HostedZones.Edit(p.HostedZone, func(z *fakeaws.HostedZone) { z.Records[0].Values = append(z.Records[0].Values, "127.0.0.9") })
		p.examine().is(doctor.DoNotRestore, "api-record").says("127.0.0.9, where no master runs")
	})
}

func TestRoutes(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		gateway := p.EC2.NATGateways.All()[0].ID
		p.EC2.NATGateways.Edit(gateway, func(g *fakeaws.NATGateway) { g.State = "failed" })
		p.examine().is(doctor.DoNotRestore, "route").says(gateway + ", which is failed")
		for _, table := range p.RouteTables { // the subnets fall back on the main table, which is local only
			p.EC2.RouteTables.Delete(table)
		}
		p.examine().is(doctor.Healthy).says("skipped route")
	})
}

func TestAClusterOutOfReachIsNotCalledBroken(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		p.options.Access.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		p.examine().is(doctor.Unknown).says("only out of reach", "/var/log/etcd.log and /var/log/kube-apiserver.log on i-")
	})
}

func TestAnotherClustersContextDecidesNothing(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		other := p.Neighbour(sandbox.Spec{Name: "other.example.com"})
		p.options.Access.Kubeconfig, p.options.Access.Context = other.KubeconfigPath(), other.Name
		p.examine().is(doctor.Unknown, "context")
	})
}

func TestStaleBackupsWarnUnlessALimitIsSet(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.examine().is(doctor.Healthy).says("warn backups")
		p.snapshot()
		p.options.MaxAge = 2 * time.Hour
		p.examine().hasNoFinding()
		time.Sleep(26 * time.Hour)
		p.examine().is(doctor.DoNotRestore, "backups")
		p.options.MaxAge = 0
		p.examine().is(doctor.Healthy).says("warn backups")
	})
}

func TestWaivers(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.EC2.Images.Edit(p.ImageID, func(i *fakeaws.Image) { i.State = "deregistered" })
		p.options.SkipChecks = []string{"launch:ami-other"}
		p.examine().is(doctor.DoNotScaleDown, "image")
		p.options.SkipChecks = []string{"launch:" + p.ImageID}
		p.examine().is(doctor.Healthy).says("warn image", "warn launch")
		p.options.SkipChecks = []string{"lunch"}
		if _, err := doctor.Examine(p.t.Context(), p.cluster, p.options); !errors.Is(err, volumes.ErrUsage) {
			p.t.Errorf("error = %v", err)
		}
	})
}
