//go:build e2e

package generate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// referenceDir holds AWS's Service Authorization Reference, as .ci/install unpacks it.
const referenceDir = "../../../.ci/programs/iam-data/data"

// everyRequest holds the global condition keys in use that no service has to list.
var everyRequest = []string{"aws:PrincipalAccount", "aws:RequestedRegion", "aws:SecureTransport"}

type listedAction struct {
	Name          string
	ConditionKeys []string
	ResourceTypes []struct {
		Name          string
		ConditionKeys []string
	}
}

type listedType struct {
	ARN           string
	ConditionKeys []string
}

// listedService holds a service's actions and resource types by their names in lower case.
type listedService struct {
	actions map[string]listedAction
	types   map[string]listedType
}

// reference reads each service when it is first asked for.
type reference struct {
	t        *testing.T
	services map[string]listedService
}

func newReference(t *testing.T) reference { return reference{t, map[string]listedService{}} }

func readListed[T any](t *testing.T, kind, service string) (listed map[string]T) {
	data, err := os.ReadFile(path.Join(referenceDir, kind, service+".json"))
	if err == nil {
		err = json.Unmarshal(data, &listed)
	}
	if err != nil {
		t.Fatalf("%v; .ci/install installs the reference", err)
	}
	return listed
}

func (r reference) service(name string) listedService {
	if _, read := r.services[name]; !read {
		r.services[name] = listedService{readListed[listedAction](r.t, "actions", name), readListed[listedType](r.t, "resourceTypes", name)}
	}
	return r.services[name]
}

// expand returns the actions that a pattern, such as ec2:Describe*, stands for.
func (r reference) expand(pattern string) (actions []string) {
	service, name, _ := strings.Cut(pattern, ":")
	listed := r.service(service).actions
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		if matches, _ := path.Match(name, listed[key].Name); matches {
			actions = append(actions, service+":"+listed[key].Name)
		}
	}
	return actions
}

// target is what the reference lists for one action on one resource.
type target struct {
	// supplied holds the keys of the request, and ofType those that any action on such a resource may have.
	supplied, ofType []string
}

// target returns false if the action does not take such a resource.
func (r reference) target(action, resource string) (target, bool) {
	service, name, _ := strings.Cut(action, ":")
	listed, known := r.service(service).actions[strings.ToLower(name)]
	found := target{supplied: slices.Concat(everyRequest, listed.ConditionKeys)}
	if resource == "*" {
		return found, known
	}
	for _, taken := range listed.ResourceTypes {
		if kind := r.service(service).types[strings.ToLower(taken.Name)]; hasForm(resource, kind.ARN) {
			return target{append(found.supplied, taken.ConditionKeys...), kind.ConditionKeys}, true
		}
	}
	return found, false
}

var placeholder = regexp.MustCompile(`\\\$\\\{\w+\\\}|<\w+>`)

// hasForm reports whether an ARN, which may have wildcards, is of a form such as arn:${Partition}:s3:::${BucketName}.
func hasForm(arn, form string) bool {
	pattern := placeholder.ReplaceAllStringFunc(regexp.QuoteMeta(form), func(name string) string {
		if strings.Contains(name, "ObjectName") {
			return ".+"
		}
		return "[^:/]+"
	})
	// A wildcard for the account also matches an ARN that has none.
	pattern = strings.Replace(pattern, "+::", `+:\*?:`, strings.Count(form, "${Region}::"))
	return regexp.MustCompile("^" + pattern + "$").MatchString(arn)
}

// lists reports whether key is among listed, which has forms such as aws:RequestTag/${TagKey}.
func lists(listed []string, key string) bool {
	return slices.ContainsFunc(listed, func(form string) bool {
		if prefix, _, tagged := strings.Cut(form, "/${"); tagged {
			return strings.HasPrefix(strings.ToLower(key), strings.ToLower(prefix)+"/")
		}
		return strings.EqualFold(form, key)
	})
}

// oneOrMore is a policy's string, or list of strings.
type oneOrMore []string

func (w *oneOrMore) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(w))
}

type statement struct {
	Action, Resource oneOrMore
	Condition        map[string]map[string]json.RawMessage
}

// faults returns whatever in a statement AWS does not list.
func (r reference) faults(s statement) (faults []string) {
	var mayExist []string
	used := map[string]bool{}
	for _, pattern := range s.Action {
		fits := false
		for _, action := range r.expand(pattern) {
			for _, resource := range s.Resource {
				if found, takes := r.target(action, resource); takes {
					fits = true
					used[resource] = true
					mayExist = slices.Concat(mayExist, found.supplied, found.ofType)
					for _, key := range s.unlisted(found.supplied, false) {
						faults = append(faults, fmt.Sprintf("%s on %s has no key %s", action, resource, key))
					}
				}
			}
		}
		if !fits {
			faults = append(faults, fmt.Sprintf("%s is no action on any of %s", pattern, s.Resource))
		}
	}
	for _, resource := range s.Resource {
		if !used[resource] {
			faults = append(faults, fmt.Sprintf("none of %s takes %s", s.Action, resource))
		}
	}
	// Such a condition holds where its key is absent, so the key only has to be a real one.
	for _, key := range s.unlisted(mayExist, true) {
		faults = append(faults, fmt.Sprintf("nothing in the statement for %s has the key %s", s.Action, key))
	}
	return faults
}

// unlisted returns the keys that are not listed, of the conditions that end in IfExists or of the others.
func (s statement) unlisted(listed []string, ifExists bool) (keys []string) {
	for operator, values := range s.Condition {
		for key := range values {
			if strings.HasSuffix(operator, "IfExists") == ifExists && !lists(listed, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func TestE2ETheReferenceFindsEachKindOfFault(t *testing.T) {
	const snapshots = `"Resource": "arn:aws:ec2:us-east-1::snapshot/*"`
	r := newReference(t)
	for text, want := range map[string]string{
		`"Action": "ec2:CopySnapshot", "Condition": {"StringEquals": {"aws:ResourceTag/a": "b"}}, ` + snapshots:          "has no key aws:ResourceTag/a",
		`"Action": "ec2:CopySnapshot", "Condition": {"StringEqualsIfExists": {"aws:ResourceTags/a": "b"}}, ` + snapshots: "has the key aws:ResourceTags/a",
		`"Action": "ec2:CopySnapshots", ` + snapshots:                                                                    "is no action",
		`"Action": "ec2:DescribeSnapshots", ` + snapshots:                                                                "is no action",
		`"Action": "ec2:DeleteVolume", "Resource": "arn:aws:ec2:us-east-1::volume/*"`:                                    "is no action",
		`"Action": "s3:ListBucket", "Resource": ["arn:aws:s3:::a", "arn:aws:s3:::a/b/*"]`:                                "takes arn:aws:s3:::a/b/*",
	} {
		var s statement
		must(0, json.Unmarshal([]byte("{"+text+"}"), &s))
		wantText(t, strings.Join(r.faults(s), "\n"), true, want)
	}
}
