package fakeaws

import (
	"strconv"
	"strings"
)

// freeAddresses is what every subnet that is not full reports.
const freeAddresses = 4000

var subnetKind = &kind[Subnet]{
	table: func(r *Region) *Table[Subnet] { return r.Subnets },
	noun:  "subnet ID", idParam: "SubnetId", set: "subnetSet", maxPage: 1000, missing: "InvalidSubnetID.NotFound",
	tags: func(s *Subnet) Tags { return s.Tags },
	filters: map[string]field[Subnet]{
		"subnet-id":         one(func(s *Subnet) string { return s.ID }),
		"vpc-id":            one(func(s *Subnet) string { return s.VPC }),
		"availability-zone": one(func(s *Subnet) string { return s.Zone }),
	},
	write: func(q *request, s *Subnet) {
		free := int32(freeAddresses)
		if s.Full {
			free = 0
		}
		q.out.text("subnetId", s.ID)
		q.out.text("vpcId", s.VPC)
		q.out.text("state", "available")
		q.out.text("availabilityZone", s.Zone)
		q.out.optional("cidrBlock", s.CIDR)
		q.out.number("availableIpAddressCount", free)
		q.writeTags(s.Tags)
	},
}

var securityGroupKind = &kind[SecurityGroup]{
	table: func(r *Region) *Table[SecurityGroup] { return r.SecurityGroups },
	noun:  "security group", idParam: "GroupId", set: "securityGroupInfo", maxPage: 1000, missing: "InvalidGroup.NotFound",
	filters: map[string]field[SecurityGroup]{
		"group-id":   one(func(g *SecurityGroup) string { return g.ID }),
		"group-name": one(func(g *SecurityGroup) string { return g.Name }),
		"vpc-id":     one(func(g *SecurityGroup) string { return g.VPC }),
	},
	write: func(q *request, g *SecurityGroup) {
		q.out.text("groupId", g.ID)
		q.out.text("groupName", g.Name)
		q.out.text("vpcId", g.VPC)
	},
}

var natGatewayKind = &kind[NATGateway]{
	table: func(r *Region) *Table[NATGateway] { return r.NATGateways },
	noun:  "NAT gateway", idParam: "NatGatewayId", set: "natGatewaySet", maxPage: 1000, missing: "NatGatewayNotFound",
	filters: map[string]field[NATGateway]{
		"nat-gateway-id": one(func(g *NATGateway) string { return g.ID }),
		"subnet-id":      one(func(g *NATGateway) string { return g.SubnetID }),
		"vpc-id":         one(func(g *NATGateway) string { return g.VPC }),
		"state":          one(func(g *NATGateway) string { return g.State }),
	},
	write: func(q *request, g *NATGateway) {
		q.out.text("natGatewayId", g.ID)
		q.out.text("subnetId", g.SubnetID)
		q.out.text("vpcId", g.VPC)
		q.out.text("state", g.State)
	},
}

var routeTableKind = &kind[RouteTable]{
	table: func(r *Region) *Table[RouteTable] { return r.RouteTables },
	noun:  "routeTable ID", idParam: "RouteTableId", set: "routeTableSet", maxPage: 100, missing: "InvalidRouteTableID.NotFound",
	write: writeRouteTable,
	filters: map[string]field[RouteTable]{
		"route-table-id":        one(func(t *RouteTable) string { return t.ID }),
		"vpc-id":                one(func(t *RouteTable) string { return t.VPC }),
		"association.main":      one(func(t *RouteTable) string { return strconv.FormatBool(t.Main) }),
		"association.subnet-id": func(t *RouteTable) []string { return t.Subnets },
	},
}

func writeRouteTable(q *request, t *RouteTable) {
	w := q.out
	w.text("routeTableId", t.ID)
	w.text("vpcId", t.VPC)
	writeList(w, "routeSet", "item", t.Routes, q.writeRoute)
	subnets := t.Subnets
	if t.Main {
		subnets = append([]string{""}, subnets...)
	}
	writeList(w, "associationSet", "item", subnets, func(subnet string) {
		w.text("routeTableId", t.ID)
		w.optional("subnetId", subnet)
		w.boolean("main", subnet == "")
	})
}

// routeTargets names the element for each kind of target that is not a gatewayId.
var routeTargets = map[string]string{
	"nat": "natGatewayId", "tgw": "transitGatewayId", "eigw": "egressOnlyInternetGatewayId",
	"eni": "networkInterfaceId", "i": "instanceId", "pcx": "vpcPeeringConnectionId",
}

func (q *request) writeRoute(route Route) {
	w := q.out
	if strings.Contains(route.Destination, ":") {
		w.text("destinationIpv6CidrBlock", route.Destination)
	} else {
		w.text("destinationCidrBlock", route.Destination)
	}
	prefix, _, _ := strings.Cut(route.Target, "-")
	if element, ok := routeTargets[prefix]; ok {
		w.text(element, route.Target)
	} else {
		w.text("gatewayId", route.Target)
	}
	gateway := q.region.NATGateways.get(route.Target)
	if route.Blackhole || prefix == "nat" && (gateway == nil || gateway.State != "available") {
		w.text("state", "blackhole")
	} else {
		w.text("state", "active")
	}
}
