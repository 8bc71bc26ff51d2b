package policy_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/policy"
)

func document(statements string) []byte {
	return []byte(`{"Version": "2012-10-17", "Statement": ` + statements + `}`)
}

func parse(t *testing.T, statements string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse(document(statements))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

const mixed = `[
	{"Effect": "Allow", "Action": "ec2:*Volume", "Resource": ["vol-*"]},
	{"Effect": "Allow", "NotAction": "ec2:*", "NotResource": "secret"},
	{"Effect": "Deny", "Action": "ec2:Delete*", "Resource": "vol-?"}]`

func TestActionsResourcesAndDeny(t *testing.T) {
	p := parse(t, mixed)
	for request, want := range map[string]bool{
		"EC2:createvolume vol-1": true, "ec2:CreateVolume VOL-1": false, "ec2:CreateTags vol-1": false,
		"ec2:DeleteVolume vol-1": false, "ec2:DeleteVolume vol-12": true,
		"s3:GetObject public": true, "s3:GetObject secret": false,
	} {
		action, resource, _ := strings.Cut(request, " ")
		if got := p.Allows(action, resource, nil); got != want {
			t.Errorf("%s: got %t, want %t", request, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	// Each verdict is for a key that is absent, a, b, and both a and b.
	requests := [][]string{nil, {"a"}, {"b"}, {"a", "b"}}
	for condition, want := range map[string]string{
		`"StringEquals": {"Key": "a"}`:                           "nyny",
		`"StringEquals": {"Key": ["A", "*"]}`:                    "nnnn",
		`"StringEqualsIgnoreCase": {"Key": "A"}`:                 "nyny",
		`"StringEqualsIfExists": {"Key": "a"}`:                   "yyny",
		`"StringNotEquals": {"Key": "a"}`:                        "ynyn",
		`"StringLike": {"Key": "*"}`:                             "nyyy",
		`"StringNotLike": {"Key": "b*"}`:                         "yynn",
		`"ForAllValues:StringEquals": {"Key": "a"}`:              "yynn",
		`"ForAnyValue:StringEquals": {"Key": "a"}`:               "nyny",
		`"ForAnyValue:StringNotEquals": {"Key": "a"}`:            "nnyy",
		`"Null": {"Key": true}`:                                  "ynnn",
		`"Null": {"Key": "false"}`:                               "nyyy",
		`"Bool": {"Key": true}`:                                  "nnnn",
		`"StringEquals": {"Key": "a", "Other": "a"}`:             "nnnn",
		`"Null": {"Key": false}, "StringNotEquals": {"Key":"a"}`: "nnyn",
	} {
		p := parse(t, `{"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {`+condition+`}}`)
		for i, values := range requests {
			context := policy.Context{}
			context.Set("KEY", values...)
			if got := p.Allows("a:b", "c", context); got != (want[i] == 'y') {
				t.Errorf("%s with %q: got %t", condition, values, got)
			}
		}
	}
}

func TestMalformedPolicies(t *testing.T) {
	for statement, want := range map[string]string{
		`[]`: "no Statement",
		`{"Effect": "allow", "Action": "*", "Resource": "*"}`:                                      "Effect",
		`{"Effect": "Allow", "Action": "*"}`:                                                       "Resource",
		`{"Effect": "Allow", "Action": "*", "NotAction": "*", "Resource": "*"}`:                    "Action",
		`{"Effect": "Allow", "Action": null, "Resource": "*"}`:                                     "null",
		`{"Effect": "Allow", "Actions": "*", "Resource": "*"}`:                                     "Actions",
		`{"Effect": "Allow", "Action": "*", "Resource": "${aws:username}"}`:                        "variables",
		`{"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {"Equals": {"k": "v"}}}`: "Equals",
		mixed + `} {`: "follows",
	} {
		if _, err := policy.Parse(document(statement)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %s", statement, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(document(mixed), "ec2:DeleteVolume")
	f.Add(document(`{"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {"ForAllValues:StringLike": {"k": ["a*", true]}}}`), "a")
	f.Fuzz(func(t *testing.T, data []byte, action string) {
		p, err := policy.Parse(data)
		if err != nil {
			return
		}
		if !json.Valid(data) {
			t.Errorf("accepted what is not JSON: %q", data)
		}
		context := policy.Context{"k": {action}}
		if p.Allows(action, "vol-1", context) != p.Allows(strings.ToLower(action), "vol-1", context) {
			t.Errorf("the case of %q matters", action)
		}
	})
}
