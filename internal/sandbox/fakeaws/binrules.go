package fakeaws

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const binVolumes = "EBS_VOLUME"

// BinRule is a Recycle Bin rule. It keeps the volumes that are deleted while it exists.
type BinRule struct {
	ID          string
	Description string
	Type        string // default: EBS_VOLUME
	Status      string // available (default), or pending, which keeps nothing
	Days        int32  // default 1
	// Tags selects the volumes that have any of these pairs. With none, the rule is for the whole region.
	Tags []BinTag
	// Exclude leaves volumes out of a rule for the whole region.
	Exclude []BinTag
}

// BinTag is a pair that a rule looks for. An empty value matches only an empty value.
type BinTag struct {
	Key   string `json:"ResourceTagKey"`
	Value string `json:"ResourceTagValue,omitempty"`
}

func (b BinRule) clone() BinRule {
	b.Tags, b.Exclude = slices.Clone(b.Tags), slices.Clone(b.Exclude)
	return b
}

func (b *BinRule) keeps(tags Tags) bool {
	has := func(pair BinTag) bool {
		value, ok := tags[pair.Key]
		return ok && value == pair.Value
	}
	switch {
	case b.Type != binVolumes || b.Status != "available":
		return false
	case len(b.Tags) > 0:
		return slices.ContainsFunc(b.Tags, has)
	}
	return !slices.ContainsFunc(b.Exclude, has)
}

// retention returns the longest time for which a rule keeps a volume with these tags.
func (r *Region) retention(tags Tags) time.Duration {
	var days int32
	for rule := range r.BinRules.all() {
		if rule.keeps(tags) {
			days = max(days, rule.Days)
		}
	}
	return time.Duration(days) * 24 * time.Hour
}

var binOperations = map[string]operation{
	"CreateRule": changes(createBinRule),
	"GetRule":    reads(getBinRule),
	"ListRules":  reads(listBinRules),
}

// wireRule is a rule in requests and replies.
type wireRule struct {
	Identifier      string `json:",omitempty"`
	RuleArn         string `json:",omitempty"`
	Description     string `json:",omitempty"`
	ResourceType    string `json:",omitempty"`
	Status          string `json:",omitempty"`
	RetentionPeriod struct {
		RetentionPeriodValue int32
		RetentionPeriodUnit  string
	}
	ResourceTags        []BinTag `json:",omitempty"`
	ExcludeResourceTags []BinTag `json:",omitempty"`
}

// ruleSummary returns what a listing says of a rule, which leaves out its tags.
func (r *Region) ruleSummary(b *BinRule) wireRule {
	w := wireRule{Identifier: b.ID, RuleArn: r.arn("rbin", "rule/"+b.ID), Description: b.Description}
	w.RetentionPeriod.RetentionPeriodValue = b.Days
	w.RetentionPeriod.RetentionPeriodUnit = "DAYS"
	return w
}

func (q *request) writeRule(b *BinRule) error {
	w := q.region.ruleSummary(b)
	w.ResourceType, w.Status = b.Type, b.Status
	w.ResourceTags, w.ExcludeResourceTags = b.Tags, b.Exclude
	return json.NewEncoder(q.out).Encode(w)
}

func routeBin(q *request) error {
	q.Params = map[string]string{}
	q.out.header.Set("Content-Type", "application/json")
	path := q.http.URL.Path
	if id, ok := strings.CutPrefix(path, "/rules/"); ok && q.http.Method == http.MethodGet {
		q.Action, q.Params["Identifier"] = "GetRule", id
		return nil
	}
	q.Action = map[string]string{"POST /rules": "CreateRule", "POST /list-rules": "ListRules"}[q.http.Method+" "+path]
	if q.Action == "" {
		return nil
	}
	var in struct {
		ResourceType, NextToken string
		MaxResults              *int
	}
	if err := json.Unmarshal(q.body, &in); err != nil {
		return errorf("ValidationException", "%v", err)
	}
	q.Params["ResourceType"], q.Params["NextToken"] = in.ResourceType, in.NextToken
	if in.MaxResults != nil {
		q.Params["MaxResults"] = strconv.Itoa(*in.MaxResults)
	}
	return nil
}

func (q *request) authorizeRuleType(arn string) error {
	return q.authorize(access{arn: arn, keys: map[string]string{"rbin:Request/ResourceType": q.Params["ResourceType"]}})
}

func createBinRule(q *request) error {
	if err := q.authorizeRuleType(q.region.arn("rbin", "rule/*")); err != nil {
		return err
	}
	var in wireRule
	if err := json.Unmarshal(q.body, &in); err != nil {
		return errorf("ValidationException", "%v", err)
	}
	days := in.RetentionPeriod.RetentionPeriodValue
	switch {
	case days < 1 || in.ResourceType == binVolumes && days > 7:
		return errorf("ValidationException", "Volumes can be kept from 1 to 7 days.")
	case len(in.ResourceTags) > 50 || len(in.ExcludeResourceTags) > 5:
		return errorf("ValidationException", "A rule takes at most 50 tags, or 5 exclusion tags.")
	case len(in.ResourceTags) > 0 && len(in.ExcludeResourceTags) > 0:
		return errorf("ValidationException", "Only a rule for the whole region takes exclusion tags.")
	}
	q.out.status = http.StatusCreated
	return q.writeRule(q.region.BinRules.add(BinRule{
		Description: in.Description, Type: in.ResourceType, Days: days,
		Tags: in.ResourceTags, Exclude: in.ExcludeResourceTags,
	}))
}

func getBinRule(q *request) error {
	id := q.Params["Identifier"]
	rule, ask := q.region.BinRules.get(id), access{arn: q.region.arn("rbin", "rule/"+id)}
	if rule != nil {
		ask.keys = map[string]string{"rbin:Attribute/ResourceType": rule.Type}
	}
	if err := q.authorize(ask); err != nil {
		return err
	}
	if rule == nil {
		return errorf("ResourceNotFoundException", "The rule %s does not exist.", id)
	}
	return q.writeRule(rule)
}

func listBinRules(q *request) error {
	if err := q.authorizeRuleType("*"); err != nil {
		return err
	}
	size, err := q.bounded("MaxResults", 1000, 1, 1000)
	if err != nil {
		return err
	}
	rules, next, err := pageOf(q, q.region.BinRules, size, func(b *BinRule) bool { return b.Type == q.Params["ResourceType"] })
	if err != nil {
		return err
	}
	out := struct {
		Rules     []wireRule
		NextToken string `json:",omitempty"`
	}{NextToken: next}
	for _, rule := range rules {
		out.Rules = append(out.Rules, q.region.ruleSummary(rule))
	}
	return json.NewEncoder(q.out).Encode(out)
}
