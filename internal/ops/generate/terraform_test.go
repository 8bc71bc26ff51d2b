package generate_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/volumes"
)

var byOperators = generate.Trust{Kind: generate.TrustOperators}

// everyGrant returns each combination of the options that change a policy's statements.
func everyGrant() []generate.Grant {
	grants := []generate.Grant{{}}
	for _, set := range []func(*generate.Grant){
		func(g *generate.Grant) { g.CopyRegions = []string{"us-west-2"} },
		func(g *generate.Grant) { g.KMSKeys = []string{someKey} },
		func(g *generate.Grant) { g.ACL = "bucket-owner-full-control" },
		func(g *generate.Grant) { g.NoSecrets = true },
		func(g *generate.Grant) { g.ArchiveTo = "s3://vault" },
	} {
		for _, grant := range grants {
			set(&grant)
			grants = append(grants, grant)
		}
	}
	return grants
}

// wantPoliciesOf holds each role of a plan to what `generate iam` prints.
func wantPoliciesOf(t *testing.T, p *plan, cluster volumes.Cluster, grant generate.Grant) {
	t.Helper()
	for _, grant.Role = range generate.Roles {
		if generate.CheckRole(grant.Role, cluster.Name == "") != nil {
			continue
		}
		var want, got any
		must(0, json.Unmarshal([]byte(policyOf(t, cluster, grant).String()), &want))
		must(0, json.Unmarshal([]byte(p.argument("aws_iam_role_policy."+grant.Role, "policy")), &got))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%q with %+v:\n%s", cluster.Name, grant, diff)
		}
	}
}

func TestModuleHoldsThePoliciesOfGenerateIAM(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1, Unencrypted: true})
		cluster := c.Target
		for _, cluster.Name = range []string{c.Name, ""} {
			for _, grant := range everyGrant() {
				wantPoliciesOf(t, planOf(t, must(generate.Terraform(t.Context(), cluster, grant, byOperators))), cluster, grant)
			}
		}
		cluster.Name = c.Name
		grant := generate.Grant{}
		for _, grant.ArchiveTo = range []string{"s3://vault/%{ if }${x}*/", "file:///mnt/vault"} {
			for _, cluster.Store = range []string{"s3://own/%{ if } in \"/" + c.Name, "s3://" + c.Name, "file:///var/lib/lifeboat"} {
				wantPoliciesOf(t, planOf(t, must(generate.Terraform(t.Context(), cluster, grant, byOperators))), cluster, grant)
			}
		}
	})
}

const movedStores = `spec:
  configBase: s3://base/any*
  secretStore: s3://secrets
  keyStore: s3://keys/pki
  etcdClusters: [{name: main, backups: {backupStore: "s3://etcd/main/"}}, {name: events, backups: {backupStore: "s3://etcd/events"}}]`

func TestWhatWasReadFromAClusterCountsForNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1, KMS: true})
		c.Account.PutObject(sandbox.Bucket, c.Name+"/config", []byte(movedStores))
		cluster := c.Target
		cluster.Store = "s3://own/" + c.Name
		grant := generate.Grant{KMSKeys: []string{someKey}, ArchiveTo: "s3://vault", RecycleBinDays: 3}
		module := must(generate.Terraform(t.Context(), cluster, grant, byOperators))
		own := planOf(t, module)
		wantPoliciesOf(t, own, cluster, grant)
		wantText(t, own.local("policies"), true, c.KMSKey, ":::keys/pki/", ":::etcd/events/")

		cluster.Name, cluster.Store, grant.ArchiveTo = "new.example.com", "s3://own", "s3://vault-new-example-com"
		other := planOf(t, module, `cluster_name = "new.example.com"`)
		wantPoliciesOf(t, other, cluster, grant)
		wantText(t, other.local("recycle_bin_tags"), false, c.Name)
	})
}

func TestFleetModuleTakesEveryValueAsAVariable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1, Unencrypted: true})
		c.Account.PutObject(sandbox.Bucket, c.Name+"/config", []byte(strings.Replace(movedStores, "*", "", 1)))
		module := must(generate.Fleet(volumes.Cluster{}, generate.Grant{CopyRegions: []string{"eu-west-1"}, ArchiveTo: "s3://any"}, byOperators))
		wantText(t, module.Content, false, `provider "aws"`) // for_each forbids it.
		if p := planOf(t, module); !slices.Contains(p.refusals, "cluster_name is not set") {
			t.Errorf("with no variables: %q", p.refusals)
		}
		grant := generate.Grant{CopyRegions: []string{"us-west-2", "us-east-2"}, ArchiveTo: "s3://far"}
		grant.KMSKeys = []string{"arn:aws:kms:us-east-2:111122223333:key/" + someKey}
		wantPoliciesOf(t, planOf(t, module,
			`cluster_name = "`+c.Name+`"`, `region = "`+sandbox.Region+`"`, `state_store = "`+sandbox.StateStore+`/"`,
			`copy_to = ["us-west-2", "us-east-2"]`, `archive_bucket = "far"`, `kms_keys = ["`+grant.KMSKeys[0]+`"]`,
			`spec_stores = {config_base = "s3://base/any", secret_store = "s3://secrets", key_store = "s3://keys/pki",`,
			`backup_stores = ["s3://etcd/main/", "s3://etcd/events"]}`), c.Target, grant)
	})
}

func TestModuleShortensAPolicyAsGenerateIAMDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		grant := generate.Grant{KMSKeys: []string{someKey}, CopyRegions: []string{"us-west-2"}}
		module := must(generate.Fleet(cluster, grant, byOperators))
		forms := map[[3]bool]bool{}
		for length := range 30 {
			cluster.Name = "a" + strings.Repeat("b", length)
			p := planOf(t, module, `cluster_name = "`+cluster.Name+`"`)
			wantPoliciesOf(t, p, cluster, grant)
			has := func(part string) bool {
				return strings.Contains(p.argument("aws_iam_role_policy.restore", "policy"), part)
			}
			forms[[3]bool{has("Sid"), has("Describe*"), has("/i*/*")}] = true
		}
		if len(forms) != 4 {
			t.Errorf("the names reach only the forms %v", forms)
		}
	})
}

func TestModuleRefusesValuesThatWouldWidenAPolicy(t *testing.T) {
	defaults := volumes.Cluster{State: "s3://state"}
	defaults.AWS.Region = "us-east-1"
	grant := generate.Grant{CopyRegions: []string{"us-west-2"}, ArchiveTo: "s3://vault", RecycleBinDays: 3}
	module := must(generate.Fleet(defaults, grant, generate.Trust{Kind: generate.TrustIRSA, Namespace: "a", Issuer: "https://keys"}))
	for _, line := range []string{
		`cluster_name = "*"`, `cluster_name = ""`, `cluster_name = "a/../b"`, `cluster_name = "a?"`, `cluster_name = "a\n"`,
		`cluster_name = "$${aws:username}"`, `region = "*"`, `copy_to = ["us-*"]`, `copy_to = []`, `kms_keys = ["*"]`,
		`kms_keys = ["alias/etcd"]`, `state_store = "s3://*"`, `state_store = "s3://state/*"`, `state_store = "state"`, `state_store = ""`,
		`store = "s3://own/?"`, `store = "s3://state"`, `store = "s3://state/a.example.com/pki"`, `spec_stores = {key_store = "s3://keys/*"}`,
		`spec_stores = {backup_stores = ["s3://*"]}`, `operators = ["*"]`, `archive_readers = ["*"]`, `archive_bucket = "*"`,
		`archive_bucket = "state"`, `oidc_issuer = "https://*"`, `oidc_issuer = ""`, `role_suffix = "-longer-than-12"`,
		`recycle_bin_days = 8`, `recycle_bin_pod_disks = true`, `cluster_name = "` + strings.Repeat("a", 58) + `"`,
	} {
		tfvars := []string{line}
		if !strings.HasPrefix(line, "cluster_name") {
			tfvars = append(tfvars, `cluster_name = "a.example.com"`)
		}
		if len(planOf(t, module, tfvars...).refusals) == 0 {
			t.Errorf("%s is taken", line)
		}
	}
	if p := planOf(t, module, `cluster_name = "a.example.com"`); len(p.refusals) > 0 {
		t.Errorf("a good name: %q", p.refusals)
	}
}

func TestModuleNamesRolesAndServiceAccountsAsTheJobsAreNamed(t *testing.T) {
	trust := generate.Trust{Kind: generate.TrustIRSA, Namespace: pod.Namespace, Issuer: "https://keys.example.com/"}
	module := must(generate.Fleet(volumes.Cluster{State: "s3://state"}, generate.Grant{}, trust))
	random := rand.New(rand.NewPCG(1, 2))
	for length := range 50 {
		name := "a"
		for range length {
			name += string("abcdefgh12..-_Z"[random.IntN(13+length%2*2)])
		}
		job := jobWith()
		job.Cluster = name + "z"
		p := planOf(t, module, `cluster_name = "`+job.Cluster+`"`, `region = "us-east-1"`, `role_suffix = "-twelve-long"`)
		for _, job.Args[0] = range []string{"snapshot", "check"} {
			account := regexp.MustCompile(`serviceAccountName: (.*)`).FindStringSubmatch(must(generate.CronJob(job, pod)).Content)[1]
			wantText(t, p.argument("aws_iam_role.backup", "assume_role_policy"), true, `"system:serviceaccount:`+pod.Namespace+":"+account+`"`)
		}
		job.Args[0] = generate.RoleRestore
		want := strings.TrimSuffix(must(generate.CronJob(job, pod)).Name, ".yaml") + "-twelve-long"
		if got := p.argument("aws_iam_role.restore", "name"); got != want || len(got) > 64 {
			t.Errorf("the role is %s, want %s", got, want)
		}
	}
}

func TestModuleTrustsTheIssuerOfItsOwnCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		trust := generate.Trust{Kind: generate.TrustIRSA, Namespace: pod.Namespace}
		if _, err := generate.Terraform(t.Context(), c.Target, generate.Grant{}, trust); !errors.Is(err, failure.ErrRefused) {
			t.Errorf("for a cluster with no public issuer: %v", err)
		}
		c.Account.PutObject(sandbox.Bucket, c.Name+"/cluster-completed.spec", []byte(`spec:
  serviceAccountIssuerDiscovery: {discoveryStore: "s3://keys/prod"}
  kubeAPIServer: {serviceAccountIssuer: "https://keys.s3.example.com/prod"}`))
		module := must(generate.Terraform(t.Context(), c.Target, generate.Grant{}, trust))
		wantText(t, planOf(t, module).argument("aws_iam_role.backup", "assume_role_policy"), true,
			`:oidc-provider/keys.s3.example.com/prod"`, `"keys.s3.example.com/prod:aud":"amazonaws.com"`)
		wantText(t, module.Content, false, "aws_iam_instance_profile")
		wantText(t, strings.Join(planOf(t, module, `cluster_name = "other"`).refusals, ""), true, "Set oidc_issuer")
	})
}

func TestModuleForAllClustersHasNoRestoreRole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		region := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		region.Name = ""
		module := must(generate.Terraform(t.Context(), region, generate.Grant{}, generate.Trust{Kind: generate.TrustInstanceProfile}))
		p := planOf(t, module)
		wantText(t, p.argument("aws_iam_role.backup", "name"), true, "lifeboat-backup-"+sandbox.Region)
		wantText(t, p.argument("aws_iam_role.backup", "assume_role_policy"), true, `"Service":"ec2.amazonaws.com"`)
		wantText(t, module.Content, false, "aws_iam_role.restore", "cluster_name")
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
		c := fixture.Unreadable(t, sandbox.Spec{Members: []string{"x", "y", "z"}})
		module := must(generate.Terraform(t.Context(), c.Target, generate.Grant{RecycleBinDays: 5}, byOperators))
		wantText(t, module.Content, true, "default     = 5")
		tags := planOf(t, module).local("recycle_bin_tags")
		wantText(t, tags, true, `"ebs.csi.aws.com/cluster"`, `"x.etcd-main.`+c.Name+`"`, `"z.etcd-events.`+c.Name+`"`)
		wantText(t, tags, false, "KubernetesCluster", "kubernetes.io/cluster/")

		// This rule shares no tag with another cluster's, so it counts against no common quota.
		tags = planOf(t, module, `cluster_name = "new.k8s.local"`, `recycle_bin_pod_disks = "cluster"`).local("recycle_bin_tags")
		wantText(t, tags, true, `"ebs.csi.aws.com/cluster-name"`, `"a-2.etcd-main.new.k8s.local"`, `"etcd-3.etcd-events.new.k8s.local"`)
		if n := strings.Count(tags, `"key"`); n > 50 || n != strings.Count(tags, `new.k8s.local"`) {
			t.Errorf("%d tags: %s", n, tags)
		}
		wantText(t, must(generate.Terraform(t.Context(), c.Target, generate.Grant{}, byOperators)).Content, false, "aws_rbin_rule")
	})
}

// In IAM a * matches slashes too, so */i*/* would reach the keys of a cluster whose name starts with i in a nested state store.
func TestALongPolicyForAllClustersKeepsItsDirectories(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		region := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		region.Name = ""
		grant := generate.Grant{Role: generate.RoleBackup}
		for n := range 100 {
			grant.KMSKeys = append(grant.KMSKeys, fmt.Sprintf("arn:aws:kms:us-east-1:111122223333:key/%s%03d", someKey[:len(someKey)-3], n))
			if policy, err := generate.IAM(t.Context(), region, grant); err == nil && strings.Contains(policy.String(), "/i*/*") {
				t.Fatalf("with %d keys: %s", n+1, policy)
			}
		}
		module := must(generate.Terraform(t.Context(), region, grant, byOperators))
		wantText(t, planOf(t, module).argument("aws_iam_role_policy.backup", "policy"), false, "/i*/*")
	})
}
