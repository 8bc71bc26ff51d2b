package generate_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
)

func TestModuleHoldsThePolicyOfEachRole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		cluster.Store = "s3://own/%{ if }${x}"
		module := must(generate.Terraform(t.Context(), cluster, generate.Grant{}, generate.Trust{Kind: generate.TrustInstanceProfile})).Content
		policies := regexp.MustCompile(`(?s)<<-JSON\n(.*?)\n  JSON`).FindAllStringSubmatch(module, -1)
		if len(policies) != len(generate.Roles) {
			t.Fatalf("%d policies in:\n%s", len(policies), module)
		}
		compact := func(text string) string { return strings.Join(strings.Fields(text), "") }
		for i, role := range generate.Roles {
			// Terraform would evaluate what is left once the escaped forms are taken out.
			wantText(t, strings.NewReplacer("$${", "", "%%{", "").Replace(policies[i][1]), false, "${", "%{")
			got := strings.NewReplacer("$${", "${", "%%{", "%{").Replace(policies[i][1])
			// A managed policy may have been shortened, so only what both have is compared.
			for _, statement := range policyOf(t, cluster, generate.Grant{Role: role}).Statement {
				for _, resource := range statement.Resource {
					wantText(t, compact(got), true, compact(resource))
				}
			}
			wantText(t, got, role == generate.RoleRestore, "autoscaling:UpdateAutoScalingGroup")
			wantText(t, got, role != generate.RoleRead, "ec2:DeleteSnapshot")
		}
		wantText(t, module, true, `resource "aws_iam_instance_profile" "backup"`, `Service = "ec2.`)
		wantText(t, module, false, "WebIdentity")
	})
}

func TestModuleTrustsTheServiceAccountsOfTheCronJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		trust := generate.Trust{Kind: generate.TrustIRSA, Namespace: pod.Namespace}
		if _, err := generate.Terraform(t.Context(), c.Target, generate.Grant{}, trust); !errors.Is(err, failure.ErrRefused) {
			t.Errorf("for a cluster with no public issuer: %v", err)
		}
		c.Account.PutObject(sandbox.Bucket, c.Name+"/cluster-completed.spec", []byte(`spec:
  serviceAccountIssuerDiscovery: {discoveryStore: "s3://keys/prod"}
  kubeAPIServer: {serviceAccountIssuer: "https://keys.s3.example.com/prod"}`))
		module := must(generate.Terraform(t.Context(), c.Target, generate.Grant{}, trust)).Content
		wantText(t, module, true, `url = "https://keys.s3.example.com/prod"`, `"keys.s3.example.com/prod:aud" = "amazonaws.com"`)
		wantText(t, module, false, "aws_iam_instance_profile")
		for _, command := range []string{"snapshot", "check"} {
			job := jobWith()
			job.Cluster, job.Args[0] = c.Name, command
			account := regexp.MustCompile(`serviceAccountName: (.*)`).FindStringSubmatch(must(generate.CronJob(job, pod)).Content)[1]
			wantText(t, module, true, `"system:serviceaccount:`+pod.Namespace+":"+account+`"`)
		}
	})
}

func TestModuleForAllClustersHasNoRestoreRole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		region := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		region.Name = ""
		module := must(generate.Terraform(t.Context(), region, generate.Grant{}, generate.Trust{Kind: generate.TrustOperators})).Content
		wantText(t, module, true, `"lifeboat-backup-`+sandbox.Region+`"`)
		wantText(t, module, false, "restore", "trust_job")
	})
}

func TestBadTrustIsRefused(t *testing.T) {
	for _, trust := range []generate.Trust{
		{Kind: "anyone"},
		{Kind: generate.TrustInstanceProfile, Issuer: "https://keys.example.com"},
		{Kind: generate.TrustIRSA, Namespace: "a", Issuer: "keys.example.com"},
		{Kind: generate.TrustIRSA, Namespace: "a", Issuer: "https://keys.example.com/${x}"},
		{Kind: generate.TrustIRSA, Namespace: "*"},
	} {
		if err := trust.Check(); err == nil || len(failure.Steps(err)) == 0 {
			t.Errorf("%+v: %v, want an error with a next step", trust, err)
		}
	}
}

func TestModuleKeepsThePodsDisksAndTheEtcdVolumesAndNoRootDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		trust := generate.Trust{Kind: generate.TrustOperators}
		module := must(generate.Terraform(t.Context(), c.Target, generate.Grant{RecycleBinDays: 5}, trust)).Content
		_, rule, _ := strings.Cut(module, `variable "recycle_bin_days"`)
		wantText(t, rule, true, "default     = 5", `key = "ebs.csi.aws.com/cluster"`, `"a.etcd-main.`+c.Name+`"`, `"a.etcd-events.`+c.Name+`"`)
		wantText(t, rule, false, "KubernetesCluster", "kubernetes.io/cluster/")
		wantText(t, must(generate.Terraform(t.Context(), c.Target, generate.Grant{}, trust)).Content, false, "aws_rbin_rule")
	})
}
