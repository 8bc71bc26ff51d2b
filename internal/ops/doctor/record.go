package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health"
)

// placeholders are what kops puts in a record until dns-controller sets it.
var placeholders = []string{"203.0.113.123", "fd00:dead:add::"}

// records judges the DNS records by which machines and people find the API.
// It reads Route 53, since a private zone does not resolve from outside.
func (s *examination) records(ctx context.Context) []check.Result {
	if !s.usesDNS() {
		return []check.Result{check.Skip(check.Record, "the cluster does not use Route 53")}
	}
	client := route53.NewFromConfig(s.Cluster.AWS)
	zones, err := zonesOf(ctx, client, s.Cluster.Name)
	if err != nil {
		return health.NotChecked(check.Record, err)
	}
	var results []check.Result
	for _, zone := range zones {
		for _, name := range []string{"api.internal." + s.Cluster.Name, "api." + s.Cluster.Name} {
			addresses, err := addressesOf(ctx, client, zone, name)
			if err != nil {
				return health.NotChecked(check.Record, err)
			} else if len(addresses) > 0 {
				results = append(results, s.record(name, addresses).On(name))
			}
		}
	}
	return check.Or(slices.Compact(results), check.Skip(check.Record, "no Route 53 zone of this account has an address for api.internal.%s", s.Cluster.Name))
}

func (s *examination) usesDNS() bool {
	var config struct {
		Spec struct {
			Topology struct{ DNS struct{ Type string } }
		}
	}
	none := s.Kops != nil && yaml.Unmarshal(s.Kops.Config, &config) == nil && strings.EqualFold(config.Spec.Topology.DNS.Type, "None")
	return !none && !strings.HasSuffix(s.Cluster.Name, ".k8s.local")
}

func (s *examination) record(name string, addresses []string) check.Result {
	result := check.Passed(check.Record, "%s points at %s", name, health.Some(addresses))
	// The public name holds public addresses, which the instances are not known by.
	dead := slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		return !strings.HasPrefix(name, "api.internal.") || s.InstancesErr != nil || strings.Contains(address, ":") ||
			slices.ContainsFunc(s.Current(masters.RoleMaster, masters.RoleAPIServer), func(i masters.Instance) bool { return i.Address == address })
	})
	i := slices.IndexFunc(addresses, func(address string) bool { return slices.Contains(placeholders, address) })
	switch {
	case i >= 0:
		result = check.Failed(check.Record, "%s still holds kops's placeholder %s, so whatever finds the API by that name cannot join", name, addresses[i])
	case len(dead) > 0:
		result = check.Failed(check.Record, "%s points at %s, where no master runs", name, health.Some(dead))
	default:
		return result
	}
	// dns-controller runs in the cluster, so during an outage a stale record is an effect.
	if len(s.Young()) > 0 || s.QuorumLost() || s.Silent() && i < 0 {
		result.Status = check.Warn
		return result.WithFix("dns-controller sets the record once the API is up. Look for the cause of the outage first.")
	}
	return result.WithFix("dns-controller should set it: read its log on a master (/var/log/containers/dns-controller-*), and check the masters' right to change the zone. Meanwhile set the record to the masters' addresses by hand.")
}

// zonesOf returns the ids of the hosted zones, public and private, that could hold names under domain.
func zonesOf(ctx context.Context, client *route53.Client, domain string) ([]string, error) {
	var ids []string
	for ; strings.Contains(domain, "."); _, domain, _ = strings.Cut(domain, ".") {
		// The list starts at the name, so zones of that name come first.
		answer, err := client.ListHostedZonesByName(ctx, &route53.ListHostedZonesByNameInput{DNSName: &domain})
		if err != nil {
			return nil, err
		}
		for _, zone := range answer.HostedZones {
			if sameName(zone.Name, domain) {
				ids = append(ids, aws.ToString(zone.Id))
			}
		}
		if len(ids) > 0 {
			break
		}
	}
	return ids, nil
}

// addressesOf returns a name's addresses. An alias of a load balancer has none.
func addressesOf(ctx context.Context, client *route53.Client, zone, name string) ([]string, error) {
	answer, err := client.ListResourceRecordSets(ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: &zone, StartRecordName: &name, MaxItems: aws.Int32(10)})
	if err != nil {
		return nil, err
	}
	var addresses []string
	for _, set := range answer.ResourceRecordSets {
		if sameName(set.Name, name) && (set.Type == types.RRTypeA || set.Type == types.RRTypeAaaa) {
			for _, record := range set.ResourceRecords {
				addresses = append(addresses, aws.ToString(record.Value))
			}
		}
	}
	return addresses, nil
}

func sameName(absolute *string, name string) bool {
	return strings.EqualFold(strings.TrimSuffix(aws.ToString(absolute), "."), name)
}
