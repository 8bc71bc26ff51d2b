package volumes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// Inventory is a cluster's members and etcd volumes.
type Inventory struct {
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	// Roster holds every member that the cluster spec or a live volume's tag
	// lists, whether or not it has a volume.
	Roster  []Member `json:"roster"`
	Volumes []Volume `json:"volumes"`
	// Warnings name members with no volume or several, and tags that make no sense.
	Warnings []string `json:"warnings"`

	specRegion string
	specErr    error
}

// Live returns the volumes that answer for a member. A sound cluster has one.
func (inv *Inventory) Live(member Member) []Volume {
	return slices.DeleteFunc(slices.Clone(inv.Volumes), func(v Volume) bool { return v.Status != Live || v.Member != member })
}

// Refusal returns the error that Require gives for this inventory, or nil.
func (inv *Inventory) Refusal(ctx context.Context, cfg aws.Config) error {
	if len(inv.Volumes) == 0 {
		return inv.missing(ctx, cfg)
	}
	return inv.Malformed()
}

// Malformed returns a refusal that names the first live volume whose tags do
// not say which member it is, or nil.
func (inv *Inventory) Malformed() error {
	for _, v := range inv.Volumes {
		if v.Status == Live && v.Problem != "" {
			return failure.Refused("volume %s of %s: %s", v.ID, inv.Cluster, v.Problem).
				Next("Give it one tag such as k8s.io/etcd/main=a/a,b,c (its member, a slash, all members), or remove the tag if the volume is not in use.")
		}
	}
	return nil
}

func (inv *Inventory) findRoster(state *kops.State) {
	inv.Warnings = []string{}
	if state != nil {
		inv.specRegion = state.Spec.Region()
		for _, etcd := range state.Spec.EtcdClusters {
			for _, member := range etcd.Members {
				inv.Roster = append(inv.Roster, Member{etcd.Name, member.Name})
			}
		}
	} else if inv.specErr != nil {
		inv.warn("the roster comes from tags alone: %s", cloud.Brief(inv.specErr))
	}
	for _, v := range inv.Volumes {
		switch {
		case v.Problem != "":
			inv.warn("volume %s: %s", v.ID, v.Problem)
		case v.Status == Live:
			inv.Roster = append(inv.Roster, v.peers()...)
		case v.Status == Stray:
			inv.warn("volume %s has some tags of an etcd volume and is not tagged as any member", v.ID)
		}
	}
	inv.Roster = kops.Roster(inv.Roster)
	for _, member := range inv.Roster {
		switch live := inv.Live(member); {
		case len(live) == 0:
			inv.warn("member %s has no live volume", member)
		case len(live) > 1:
			ids := lists.Map(live, func(v Volume) string { return v.ID })
			inv.warn("member %s has %d live volumes (%s), and a master may mount any of them", member, len(live), strings.Join(ids, ", "))
		case !live[0].Mountable:
			inv.warn("volume %s of member %s lacks a tag that a master needs to mount it", live[0].ID, member)
		}
	}
}

func (inv *Inventory) warn(format string, args ...any) {
	inv.Warnings = append(inv.Warnings, fmt.Sprintf(format, args...))
}

// missing explains an inventory with no volume: the wrong region, the wrong
// name or account, or a cluster that has lost them all.
func (inv *Inventory) missing(ctx context.Context, cfg aws.Config) error {
	refusal := failure.Refused("cluster %s has no etcd volumes in %s", inv.Cluster, inv.Region)
	if inv.specRegion != "" && inv.specRegion != inv.Region {
		return refusal.Next("Its spec puts it in %s: pass --region %s.", inv.specRegion, inv.specRegion)
	}
	if len(inv.Roster) > 0 {
		return refusal.Next("Check --region and --profile. If the volumes are really gone, `lifeboat restore latest` makes new ones.")
	}
	if others, err := Clusters(ctx, cfg); err == nil && len(others) > 0 {
		return refusal.Next("Check --name and --region. The clusters here are: %s.", strings.Join(others, ", "))
	}
	return refusal.Next("Check --name, --region and --profile: no kops cluster has etcd volumes in this region and account.")
}
