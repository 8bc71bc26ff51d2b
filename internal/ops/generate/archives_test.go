package generate_test

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
)

func TestTheRoleThatRecoversWritesKeysAndDeletesNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		as := assume(t, c, policyOf(t, c.Target, generate.Grant{Role: generate.RoleRestore, ArchiveTo: "s3://far"}))
		state := must(store.Open(sandbox.StateStore, as.cfg))
		for _, file := range []string{"config", "pki/private/kubernetes-ca/keyset.yaml", "secrets/admin", "instancegroup/nodes"} {
			key := c.Name + "/" + file
			judge(t, file, generate.RoleRestore, []attempt{{"write", generate.RoleRestore, as.put(key)}, {"delete", "", state.Delete(t.Context(), key)}})
		}
	})
}

func TestModuleMakesTheBucketForArchivesOnlyWhenAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		module := func(grant generate.Grant) (generate.File, error) {
			return generate.Terraform(t.Context(), cluster, grant, generate.Trust{Kind: generate.TrustOperators})
		}
		wantText(t, must(module(generate.Grant{})).Content, false, "aws_s3_bucket")

		with := must(module(generate.Grant{ArchiveTo: "s3://far/${x}/", ArchiveLock: 100*24*time.Hour - time.Minute}))
		wantText(t, with.Content, true, "object_lock_enabled = true", "default     = 100\n", "default     = 101\n", `prefix = "$${x}/${var.cluster_name}/"`)
		p := planOf(t, with)
		wantText(t, p.argument("aws_s3_bucket_policy.archives", "policy"), true, `/${$}{x}/`+cluster.Name+`/*"`)
		if name := p.argument("aws_s3_bucket.archives", "bucket"); name != "far" {
			t.Errorf("the bucket is %s", name)
		}
		if _, err := module(generate.Grant{ArchiveTo: sandbox.StateStore + "/archives"}); !errors.Is(err, failure.ErrUsage) {
			t.Errorf("for the bucket of the kops state store: %v", err)
		}
	})
}

func TestNoRoleOverwritesAnArchiveInAPlainBucket(t *testing.T) {
	for _, role := range []string{generate.RoleBackup, generate.RoleRestore} {
		synctest.Test(t, func(t *testing.T) {
			c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
			c.Account.Buckets.Add(fakeaws.Bucket{Name: "far", Region: sandbox.Region})
			as := assume(t, c, policyOf(t, c.Target, generate.Grant{Role: role, ArchiveTo: "s3://far"}))
			dir := must(store.Open("s3://far/"+c.Name, as.cfg))
			for name, size := range map[string]int{"whole": 1, "in parts": 9 << 20} {
				_, err := dir.Create(t.Context(), name, time.Time{}, func(w io.Writer) error { return errorOf(w.Write(make([]byte, size))) })
				judge(t, name, role, []attempt{
					{"add", role, err}, {"overwrite", "", dir.Put(t.Context(), name, nil)}, {"delete", "", dir.Delete(t.Context(), name)},
				})
			}
		})
	}
}
