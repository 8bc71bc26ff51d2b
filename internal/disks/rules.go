package disks

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rbin"
	"github.com/aws/aws-sdk-go-v2/service/rbin/types"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/text"
)

// rule is one of the Recycle Bin's. With no tags to match, it keeps every volume of the region that it does not exclude.
type rule struct{ match, exclude []types.ResourceTag }

// keeps takes a pair with no value for an empty value. AWS does not say that it matches any.
func (r rule) keeps(tags map[string]string) bool {
	has := func(pair types.ResourceTag) bool {
		value, found := tags[aws.ToString(pair.ResourceTagKey)]
		return found && value == aws.ToString(pair.ResourceTagValue)
	}
	if len(r.match) > 0 {
		return slices.ContainsFunc(r.match, has)
	}
	return !slices.ContainsFunc(r.exclude, has)
}

// readRules returns the rules for volumes that are in force.
func readRules(ctx context.Context, client *rbin.Client) (rules []rule, err error) {
	for pages := rbin.NewListRulesPaginator(client, &rbin.ListRulesInput{ResourceType: types.ResourceTypeEbsVolume}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Rules {
			found, err := client.GetRule(ctx, &rbin.GetRuleInput{Identifier: listed.Identifier})
			if err != nil {
				return nil, err
			}
			if found.Status == types.RuleStatusAvailable {
				rules = append(rules, rule{found.ResourceTags, found.ExcludeResourceTags})
			}
		}
	}
	return rules, nil
}

// Coverage warns of the pods' disks and the live etcd volumes that would be gone for good if they were deleted.
func Coverage(ctx context.Context, cluster *open.View) check.Result {
	// The Recycle Bin has an endpoint of its own, to which a private network may have no route.
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	rules, err := readRules(ctx, cloud.RecycleBin(cluster.AWS))
	var all []Disk
	if err == nil {
		all, err = worthKeeping(ctx, cluster)
	}
	if err != nil {
		return check.Skip(check.RecycleBin, "cannot tell which disks the Recycle Bin would keep: %s", cloud.Brief(err))
	}
	bare := lists.Filter(all, func(d Disk) bool { return !slices.ContainsFunc(rules, func(r rule) bool { return r.keeps(d.Tags) }) })
	if len(bare) == 0 {
		return check.Passed(check.RecycleBin, "the Recycle Bin would keep %s", text.Each(len(all), "disk"))
	}
	first := bare[0]
	return check.Warned(check.RecycleBin, "no Recycle Bin rule covers %d of %s, such as %s (%s), so deleting them is final",
		len(bare), text.Count(len(all), "disk"), first.ID, cmp.Or(first.Claim(), first.Tags["Name"])).
		WithFix("Apply the module of `lifeboat generate terraform`.")
}

func worthKeeping(ctx context.Context, cluster *open.View) ([]Disk, error) {
	all, err := In(cluster.AWS, cluster.Name).Provisioned(ctx)
	inventory, unread := cluster.Inventory(ctx)
	if err := cmp.Or(err, unread); err != nil {
		return nil, err
	}
	for _, member := range inventory.Roster {
		for _, volume := range inventory.Live(member) {
			all = append(all, Disk{ID: volume.ID, Tags: volume.Tags})
		}
	}
	return all, nil
}
