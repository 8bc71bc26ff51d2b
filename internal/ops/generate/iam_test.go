package generate_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/policy"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/volumes"
)

const someKey = "1234abcd-12ab-34cd-56ef-1234567890ab"

func wantText(t *testing.T, text string, want bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != want {
			t.Errorf("%q is there: %t, in:\n%s", part, !want, text)
		}
	}
}

func TestPolicyGolden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fixture.Unreadable(t, sandbox.Spec{Masters: 1, Unencrypted: true}).Target
		for _, role := range generate.Roles {
			grant := generate.Grant{Role: role, CopyRegions: []string{"us-west-2"}, KMSKeys: []string{someKey}}
			golden(t, role+".json", policyOf(t, cluster, grant).String())
		}
	})
}

func TestPolicyFitsIAMOrIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fixture.Unreadable(t, sandbox.Spec{Masters: 1, KMS: true, Name: strings.Repeat("long-name.", 2) + "com"}).Target
		grant := generate.Grant{Role: generate.RoleRestore, CopyRegions: []string{"ap-southeast-2"}}
		limit := 6144
		cluster.Progress = func(e volumes.Event) {
			if e.Warning && strings.Contains(e.Message, "put-role-policy") && len(grant.KMSKeys) > 1 {
				limit = 10240
			}
		}
		for {
			grant.KMSKeys = append(grant.KMSKeys, fmt.Sprintf("arn:aws:kms:ap-southeast-2:111122223333:key/mrk-%032x", len(grant.KMSKeys)))
			policy, err := generate.IAM(t.Context(), cluster, grant)
			if errors.Is(err, failure.ErrRefused) && len(grant.KMSKeys) > 1 {
				t.Logf("refused at %d keys", len(grant.KMSKeys))
				return
			} else if err != nil {
				t.Fatal(err)
			}
			if size := len(strings.Join(strings.Fields(policy.String()), "")); size > limit {
				t.Fatalf("%d characters with %d keys", size, len(grant.KMSKeys))
			}
		}
	})
}

func TestPolicyInOtherPartitions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		for region, partition := range map[string]string{"cn-north-1": "aws-cn", "us-gov-west-1": "aws-us-gov", "us-isob-east-1": "aws-iso-b", "eusc-de-east-1": "aws-eusc"} {
			cluster.AWS.Region = region
			text := policyOf(t, cluster, generate.Grant{Role: generate.RoleRestore, KMSKeys: []string{someKey}}).String()
			wantText(t, text, true, "arn:"+partition+":ec2:"+region+"::snapshot/*", "arn:"+partition+":s3:::", "arn:"+partition+":kms:")
			wantText(t, text, false, "arn:aws:")
		}
	})
}

func TestPolicyFindsTheKeyInSetsWhenTheVolumesAreGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1, KMS: true})
		c.Take()
		for _, volume := range c.Volumes() {
			c.EC2.Volumes.Delete(volume.ID)
		}
		wantText(t, policyOf(t, c.Target, generate.Grant{Role: generate.RoleRestore}).String(), true, c.KMSKey)
	})
}

func TestPolicyFollowsTheStores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		c.Account.PutObject(sandbox.Bucket, c.Name+"/cluster-completed.spec", []byte(`spec:
  secretStore: s3://keys/secrets
  keyStore: s3://keys/pki
  etcdClusters: [{name: main, backups: {backupStore: "s3://etcd/main/"}}]`))
		cluster := c.Target
		cluster.Store = "s3://own/any*${where}?/"
		wantText(t, policyOf(t, cluster, generate.Grant{Role: generate.RoleRestore}).String(), true,
			`:::keys/pki/private/`, `:::keys/secrets/encryptionconfig"`, `:::etcd/main/control/*"`, `:::etcd"`, `:::own/any${*}${$}{where}${?}/`+c.Name+`/*"`)
		cluster.Store = "file:///var/lib/lifeboat"
		wantText(t, policyOf(t, cluster, generate.Grant{Role: generate.RoleBackup}).String(), false, "s3:PutObject", "/var/lib", "CopySnapshot", "CreateGrant")
	})
}

func TestPolicyRefusesBadInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		backup, restore := generate.Grant{Role: generate.RoleBackup}, generate.Grant{Role: generate.RoleRestore}
		for want, change := range map[string]func(*volumes.Cluster, *generate.Grant){
			"no role":              func(_ *volumes.Cluster, g *generate.Grant) { g.Role = "admin" },
			"for all clusters":     func(c *volumes.Cluster, g *generate.Grant) { c.Name, *g = "", restore },
			"none is named":        func(c *volumes.Cluster, g *generate.Grant) { c.State, *g = "", restore },
			"no etcd volumes":      func(c *volumes.Cluster, _ *generate.Grant) { c.Name = "typo.example.com" },
			"to " + sandbox.Region: func(_ *volumes.Cluster, g *generate.Grant) { g.CopyRegions = []string{sandbox.Region} },
			"to cn-north-1":        func(_ *volumes.Cluster, g *generate.Grant) { g.CopyRegions = []string{"cn-north-1"} },
			"is an alias":          func(_ *volumes.Cluster, g *generate.Grant) { g.KMSKeys = []string{"alias/etcd"} },
			"neither":              func(_ *volumes.Cluster, g *generate.Grant) { g.KMSKeys = []string{"*"} },
			"partition":            func(_ *volumes.Cluster, g *generate.Grant) { g.KMSKeys = []string{"arn:aws-cn:kms:*:*:key/" + someKey} },
		} {
			cluster, grant := c.Target, backup
			change(&cluster, &grant)
			_, err := generate.IAM(t.Context(), cluster, grant)
			if failure.Kind(err) == nil || !strings.Contains(err.Error(), want) || len(failure.Steps(err)) == 0 {
				t.Errorf("got %v, want %q and a next step", err, want)
			}
		}
	})
}

func TestNoPolicyMixesLifeboatsFilesWithThoseOfKops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		c.Account.PutObject(sandbox.Bucket, c.Name+"/config", []byte(`spec:
  configBase: s3://base/`+c.Name+`/
  keyStore: s3://keys/`+c.Name+`/pki
  etcdClusters: [{name: main, backups: {backupStore: "s3://etcd/main"}}]`))
		for _, tc := range []struct{ name, store, archives string }{
			{name: c.Name, store: sandbox.StateStore},
			{name: c.Name, store: "s3://base"},
			{name: c.Name, store: "s3://keys"},
			{name: c.Name, store: "s3://etcd/main/control"},
			{name: c.Name, archives: sandbox.StateStore},
			{name: c.Name, archives: "s3://base"},
			{name: c.Name, archives: sandbox.StateStore + "/lifeboat"},
			{name: c.Name, store: "s3://own", archives: "s3://own"},
			{store: sandbox.StateStore},
			{archives: sandbox.StateStore},
		} {
			cluster := c.Target
			cluster.Name, cluster.Store = tc.name, tc.store
			_, err := generate.IAM(t.Context(), cluster, generate.Grant{Role: generate.RoleBackup, ArchiveTo: tc.archives})
			if !errors.Is(err, failure.ErrUsage) || !strings.Contains(err.Error(), "would be mixed with") {
				t.Errorf("%+v: %v", tc, err)
			}
		}
	})
}

// What AWS leaves open is decided each way here.
func TestPolicyHoldsWhicheverWayAWSAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		text := policyOf(t, c.Target, generate.Grant{Role: generate.RoleRestore, CopyRegions: []string{"us-west-2"}}).String()
		parsed := must(policy.Parse([]byte(strings.ReplaceAll(text, "${aws:PrincipalAccount}", "111122223333"))))
		const own, tag = "111122223333", "aws:ResourceTag/lifeboat/cluster"
		for _, tc := range []struct {
			action, resource string
			keys             map[string]string
			allowed          bool
		}{
			{"ec2:CopySnapshot", ":snapshot/snap-1", map[string]string{"ec2:Owner": own}, true},
			{"ec2:CopySnapshot", ":snapshot/snap-1", map[string]string{"ec2:Owner": own, tag: c.Name}, true},
			{"ec2:CopySnapshot", ":snapshot/snap-1", map[string]string{"ec2:Owner": own, tag: "other"}, false},
			{"ec2:CopySnapshot", ":snapshot/snap-1", map[string]string{"ec2:Owner": "999999999999"}, false},
			{"ec2:CreateTags", ":snapshot/*", map[string]string{"ec2:CreateAction": "StartSnapshot"}, true},
			{"ec2:CreateTags", own + ":snapshot/*", map[string]string{"ec2:CreateAction": "StartSnapshot"}, true},
		} {
			request := policy.Context{}
			for key, value := range tc.keys {
				request.Set(key, value)
			}
			if parsed.Allows(tc.action, "arn:aws:ec2:"+sandbox.Region+":"+tc.resource, request) != tc.allowed {
				t.Errorf("want %+v", tc)
			}
		}
	})
}
