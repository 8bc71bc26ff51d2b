//go:build e2e

package generate_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/volumes"
)

const someIssuer = "keys.example.com/prod"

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

// documentsIn evaluates the role, trust and bucket policies of a Terraform module.
func documentsIn(t *testing.T, module generate.File) (documents []string) {
	p := planOf(t, module)
	for address, block := range p.blocks {
		for _, name := range []string{"policy", "assume_role_policy"} {
			if block.Body.Attributes[name] != nil {
				documents = append(documents, p.argument(address, name))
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
