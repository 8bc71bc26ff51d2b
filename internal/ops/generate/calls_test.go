package generate_test

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
)

var operation = regexp.MustCompile(`^(?:(\w+)Input|New(\w+)Paginator)$`)

// actionOf has the calls that IAM knows by another name.
var actionOf = map[string]string{
	"s3:HeadBucket": "s3:ListBucket", "s3:ListObjectsV2": "s3:ListBucket", "s3:HeadObject": "s3:GetObject",
	"s3:GetObjectLockConfiguration": "s3:GetBucketObjectLockConfiguration",
	"s3:ListObjectVersions":         "s3:ListBucketVersions",
	"s3:CreateMultipartUpload":      "s3:PutObject", "s3:UploadPart": "s3:PutObject", "s3:CompleteMultipartUpload": "s3:PutObject",
}

// byParameter has the actions that a call needs besides its own when it carries some parameter.
var byParameter = map[string]string{"s3:GetObjectVersion": "s3:GetObject", "s3:PutObjectRetention": "s3:PutObject"}

// productActions returns, for each IAM action that lifeboat's source needs, a file that needs it.
func productActions(t *testing.T) map[string]string {
	actions := map[string]string{}
	err := filepath.WalkDir("../../..", func(name string, entry fs.DirEntry, err error) error {
		switch base := filepath.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "../../.." && (base[0] == '.' || base == "testdata" || base == "robustness" || strings.HasSuffix(base, "sandbox")):
			return fs.SkipDir
		case strings.HasSuffix(base, ".go") && !strings.HasSuffix(base, "_test.go"):
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			for _, call := range callsIn(file) {
				actions[cmp.Or(actionOf[call], call)] = name
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	delete(actions, "sts:GetCallerIdentity") // needs no permission
	return actions
}

func callsIn(file *ast.File) (calls []string) {
	services := map[string]string{}
	for _, spec := range file.Imports {
		if dir, service := path.Split(strings.Trim(spec.Path.Value, `"`)); dir == "github.com/aws/aws-sdk-go-v2/service/" {
			services[cmp.Or(spec.Name, ast.NewIdent(service)).Name] = service
		}
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			pkg, named := selector.X.(*ast.Ident)
			if match := operation.FindStringSubmatch(selector.Sel.Name); named && match != nil && services[pkg.Name] != "" {
				calls = append(calls, services[pkg.Name]+":"+match[1]+match[2])
			}
		}
	}
	return calls
}

// grantedActions returns the actions in each role's policy.
func grantedActions(t *testing.T) map[string]map[string]bool {
	granted := map[string]map[string]bool{}
	synctest.Test(t, func(t *testing.T) {
		cluster := fixture.Unreadable(t, sandbox.Spec{Masters: 1}).Target
		for _, role := range generate.Roles {
			granted[role] = map[string]bool{}
			for _, grant := range []generate.Grant{{Role: role}, {Role: role, CopyRegions: []string{"us-west-2"}}, {Role: role, ArchiveTo: "s3://vault"}} {
				for _, statement := range policyOf(t, cluster, grant).Statement {
					for _, action := range statement.Action {
						granted[role][action] = true
					}
				}
			}
			// The longer policies may be shortened to fit, but the first names each call.
			maps.DeleteFunc(granted[role], func(action string, _ bool) bool { return strings.HasSuffix(action, ":Describe*") })
		}
	})
	return granted
}

func TestPoliciesGrantExactlyTheCallsInTheSource(t *testing.T) {
	needed, granted := productActions(t), grantedActions(t)
	looks := regexp.MustCompile(`:(Describe|Get|List|Decrypt)`)
	for action, file := range needed {
		if !granted[generate.RoleRestore][action] {
			t.Errorf("%s needs %s, which the restore role lacks", file, action)
		}
		if granted[generate.RoleRead][action] != looks.MatchString(action) {
			t.Errorf("the read role has %s: %t", action, granted[generate.RoleRead][action])
		}
	}
	for role, actions := range granted {
		for action := range actions {
			// EBS and S3 call KMS in the caller's name.
			if needed[cmp.Or(byParameter[action], action)] == "" && !strings.HasPrefix(action, "kms:") {
				t.Errorf("the %s role has %s, which lifeboat never calls", role, action)
			}
		}
	}
}
