package fakeaws

import "slices"

// Zone is an availability zone. A region starts with zones a to f.
type Zone struct {
	Name      string
	NoVolumes bool // CreateVolume fails
	Down      bool // CreateVolume and launches fail
}

func (z Zone) clone() Zone { return z }

// Subnet is a VPC subnet.
type Subnet struct {
	ID, VPC, Zone, CIDR string
	// Full leaves it no free address, so that launches fail.
	Full bool
	Tags Tags
}

func (s Subnet) clone() Subnet { s.Tags = s.Tags.clone(); return s }

// SecurityGroup is a VPC security group.
type SecurityGroup struct{ ID, Name, VPC string }

func (g SecurityGroup) clone() SecurityGroup { return g }

// RouteTable is a VPC route table.
type RouteTable struct {
	ID, VPC string
	Main    bool
	Subnets []string
	Routes  []Route
}

func (t RouteTable) clone() RouteTable {
	t.Subnets, t.Routes = slices.Clone(t.Subnets), slices.Clone(t.Routes)
	return t
}

// Route sends Destination, a CIDR block, to Target: local, or an id that starts
// with igw-, nat-, tgw-, eigw-, eni- or i-. A route to a NAT gateway that is
// gone or not available is a black hole by itself.
type Route struct {
	Destination, Target string
	Blackhole           bool
}

// NATGateway is a NAT gateway.
type NATGateway struct {
	ID, VPC, SubnetID string
	State             string // default: available
}

func (g NATGateway) clone() NATGateway { return g }

// HostedZone is a Route 53 zone. Names need no trailing dot.
type HostedZone struct {
	ID, Name string
	Private  bool
	Records  []Record
}

func (z HostedZone) clone() HostedZone {
	z.Records = slices.Clone(z.Records)
	for i := range z.Records {
		z.Records[i].Values = slices.Clone(z.Records[i].Values)
	}
	return z
}

// Record is a DNS record set: Values, or an Alias for another DNS name.
type Record struct {
	Name, Type string
	Values     []string
	Alias      string
}
