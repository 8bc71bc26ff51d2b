//go:build e2e

package generate_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/volumes"
)

const someIssuer = "keys.example.com/prod"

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

// everyDocument returns the policies of `generate iam` and `generate terraform`.
func everyDocument(t *testing.T, cluster volumes.Cluster) (documents []string) {
	for _, grant := range everyGrant() {
		for _, grant.Role = range generate.Roles {
			if generate.CheckRole(grant.Role, cluster.Name == "") == nil {
				documents = append(documents, policyOf(t, cluster, grant).String())
			}
		}
		for _, kind := range generate.Trusts {
			trust := generate.Trust{Kind: kind, Namespace: "backup"}
			if kind == generate.TrustIRSA {
				trust.Issuer = "https://" + someIssuer
			}
			documents = append(documents, documentsIn(t, must(generate.Terraform(t.Context(), cluster, grant, trust)))...)
		}
	}
	return documents
}

// applied returns stand-ins for what Terraform knows when it applies the module.
func applied() *hcl.EvalContext {
	object := func(path string, value cty.Value) cty.Value {
		for _, name := range slices.Backward(strings.Split(path, ".")) {
			value = cty.ObjectVal(map[string]cty.Value{name: value})
		}
		return value
	}
	role := object("arn", cty.StringVal("arn:aws:iam::111122223333:role/any"))
	return &hcl.EvalContext{
		Variables: map[string]cty.Value{
			"aws_s3_bucket": object("archives.arn", cty.StringVal("arn:aws:s3:::vault")),
			"aws_iam_role":  cty.ObjectVal(map[string]cty.Value{"backup": role, "restore": role, "read": role}),
			"var": cty.ObjectVal(map[string]cty.Value{
				"operators": cty.ListValEmpty(cty.String), "archive_readers": cty.ListValEmpty(cty.String),
				"archive_keep_days": cty.NumberIntVal(90), "archive_lock_days": cty.NumberIntVal(30),
			}),
			"data": cty.ObjectVal(map[string]cty.Value{
				"aws_caller_identity":             object("this.account_id", cty.StringVal("111122223333")),
				"aws_iam_openid_connect_provider": object("cluster.arn", cty.StringVal("arn:aws:iam::111122223333:oidc-provider/"+someIssuer)),
				"aws_partition": object("this", cty.ObjectVal(map[string]cty.Value{
					"partition": cty.StringVal("aws"), "dns_suffix": cty.StringVal("amazonaws.com"),
				})),
			}),
		},
		Functions: map[string]function.Function{
			"coalescelist": stdlib.CoalesceListFunc, "concat": stdlib.ConcatFunc, "distinct": stdlib.DistinctFunc,
			"format": stdlib.FormatFunc, "jsonencode": stdlib.JSONEncodeFunc,
		},
	}
}

// documentsIn evaluates the role, trust and bucket policies of a Terraform module.
func documentsIn(t *testing.T, module generate.File) (documents []string) {
	file, problems := hclsyntax.ParseConfig([]byte(module.Content), module.Name, hcl.InitialPos)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	known, locals := applied(), map[string]cty.Value{}
	inOrder := func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte }
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		for _, attribute := range slices.SortedFunc(maps.Values(block.Body.Attributes), inOrder) {
			isPolicy := attribute.Name == "policy" || attribute.Name == "assume_role_policy"
			if !isPolicy && block.Type != "locals" {
				continue
			}
			value, problems := attribute.Expr.Value(known)
			if problems.HasErrors() {
				t.Fatal(problems)
			}
			if isPolicy {
				documents = append(documents, value.AsString())
			} else {
				locals[attribute.Name] = value
				known.Variables["local"] = cty.ObjectVal(locals)
			}
		}
	}
	return documents
}

// statementsIn returns each different statement once.
func statementsIn(documents []string) []statement {
	found := map[string]statement{}
	for _, document := range documents {
		// IAM gives these two keys for any registered issuer, so the reference has them only for well-known ones.
		document = strings.ReplaceAll(document, `"`+someIssuer+":", `"accounts.google.com:`)
		var policy struct{ Statement []statement }
		must(0, json.Unmarshal([]byte(document), &policy))
		for _, s := range policy.Statement {
			if s.Resource == nil { // A trust policy is about its own role.
				s.Resource = oneOrMore{"arn:aws:iam::111122223333:role/any"}
			}
			found[string(must(json.Marshal(s)))] = s
		}
	}
	return slices.Collect(maps.Values(found))
}

func TestE2EPoliciesUseOnlyWhatAWSLists(t *testing.T) {
	var documents []string
	synctest.Test(t, func(t *testing.T) {
		cluster := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		documents = everyDocument(t, cluster)
		cluster.Name = ""
		documents = append(documents, everyDocument(t, cluster)...)
	})
	wantText(t, strings.Join(documents, ""), true, "NeverOverwrite", "sts:AssumeRoleWithWebIdentity", "ec2:Describe*", "s3:PutObjectAcl", "kms:CreateGrant")
	r := newReference(t)
	var faults []string
	for _, s := range statementsIn(documents) {
		faults = append(faults, r.faults(s)...)
	}
	for _, fault := range slices.Compact(slices.Sorted(slices.Values(faults))) {
		t.Error(fault)
	}
}
