package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/text"
)

const noDefaultRoute = "has no default route"

// Routes finds subnets of these groups from which a new machine cannot download what it boots.
func (r *Report) Routes(ctx context.Context, groups []masters.Group) []check.Result {
	wanted := subnetsOf(groups)
	if len(wanted) == 0 {
		return []check.Result{check.Skip(check.Route, "the cluster's subnets are not known")}
	}
	n, err := open.Remember(ctx, r.Cluster, "network", func() (*network, error) {
		return readNetwork(ctx, cloud.EC2(r.Cluster.AWS), subnetsOf(r.AllGroups))
	})
	if err != nil {
		return NotChecked(check.Route, err)
	}
	var found []check.Result
	sealed := 0
	for _, subnet := range n.subnets {
		id := aws.ToString(subnet.SubnetId)
		table := n.tableOf(subnet)
		problem := n.deadEnd(table)
		if problem == noDefaultRoute {
			sealed++
		}
		if problem != "" && slices.Contains(wanted, id) {
			result := check.Failed(check.Route, "subnet %s in %s has no way out: route table %s %s; a new machine there cannot download nodeup, and never joins",
				id, aws.ToString(subnet.AvailabilityZone), aws.ToString(table.RouteTableId), problem).On(id).
				WithFix("Route 0.0.0.0/0 to a working NAT gateway, or, if kops owns the subnet, run %s. Machines that wait there then go on by themselves.", kops.Update())
			if cloud.TagMap(subnet.Tags)[volumetags.OwnerPrefix+r.Cluster.Name] == "owned" {
				result = result.CuredBy(kops.UpdateCommand)
			}
			found = append(found, result)
		}
	}
	if sealed == len(n.subnets) && len(r.Stuck(masters.RoleMaster, masters.RoleNode)) == 0 {
		return []check.Result{check.Skip(check.Route, "no subnet has a default route, as where a proxy or VPC endpoints lead out")}
	}
	return check.Or(found, check.Passed(check.Route, "%s has a route out", text.Each(len(wanted), "subnet")))
}

func subnetsOf(groups []masters.Group) (ids []string) {
	for _, g := range groups {
		ids = append(ids, g.Subnets...)
	}
	return lists.Distinct(ids)
}

// network is a cluster's subnets, and the route tables and NAT gateways of their VPCs.
type network struct {
	subnets []types.Subnet
	tables  []types.RouteTable
	// gateways holds each NAT gateway's state.
	gateways map[string]types.NatGatewayState
}

func readNetwork(ctx context.Context, client *ec2.Client, subnets []string) (*network, error) {
	n := &network{}
	for pages := ec2.NewDescribeSubnetsPaginator(client, &ec2.DescribeSubnetsInput{Filters: []types.Filter{cloud.Filter("subnet-id", subnets...)}}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		n.subnets = append(n.subnets, page.Subnets...)
	}
	slices.SortFunc(n.subnets, func(a, b types.Subnet) int { return cmp.Compare(aws.ToString(a.SubnetId), aws.ToString(b.SubnetId)) })
	vpcs := lists.Map(n.subnets, func(subnet types.Subnet) string { return aws.ToString(subnet.VpcId) })
	if len(vpcs) == 0 {
		return nil, fmt.Errorf("subnets %s do not exist", strings.Join(subnets, ", "))
	}
	inVPC := []types.Filter{cloud.Filter("vpc-id", slices.Compact(vpcs)...)}
	for pages := ec2.NewDescribeRouteTablesPaginator(client, &ec2.DescribeRouteTablesInput{Filters: inVPC}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		n.tables = append(n.tables, page.RouteTables...)
	}
	if len(n.tables) == 0 {
		return nil, fmt.Errorf("the route tables of %s are not visible from this account", vpcs[0])
	}
	n.gateways = readGateways(ctx, client, inVPC)
	return n, nil
}

// readGateways returns the states that can be read. The route to a deleted gateway shows as a black hole without them.
func readGateways(ctx context.Context, client *ec2.Client, filters []types.Filter) map[string]types.NatGatewayState {
	states := map[string]types.NatGatewayState{}
	for pages := ec2.NewDescribeNatGatewaysPaginator(client, &ec2.DescribeNatGatewaysInput{Filter: filters}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			break
		}
		for _, gateway := range page.NatGateways {
			states[aws.ToString(gateway.NatGatewayId)] = gateway.State
		}
	}
	return states
}

// tableOf returns a subnet's own route table, or else its VPC's main one.
func (n *network) tableOf(subnet types.Subnet) types.RouteTable {
	var main types.RouteTable
	for _, table := range n.tables {
		for _, association := range table.Associations {
			if aws.ToString(association.SubnetId) == aws.ToString(subnet.SubnetId) {
				return table
			} else if aws.ToBool(association.Main) && aws.ToString(table.VpcId) == aws.ToString(subnet.VpcId) {
				main = table
			}
		}
	}
	return main
}

// deadEnd says why a route table leads nowhere, or is "".
func (n *network) deadEnd(table types.RouteTable) string {
	problem := noDefaultRoute
	for _, route := range table.Routes {
		if aws.ToString(route.DestinationCidrBlock) != "0.0.0.0/0" && aws.ToString(route.DestinationIpv6CidrBlock) != "::/0" {
			continue
		}
		gateway := aws.ToString(route.NatGatewayId)
		switch state, known := n.gateways[gateway]; {
		case known && state != types.NatGatewayStateAvailable:
			problem = fmt.Sprintf("leads to NAT gateway %s, which is %s", gateway, state)
		case route.State == types.RouteStateBlackhole:
			problem = "has a default route whose target is gone"
		default:
			return ""
		}
	}
	return problem
}
