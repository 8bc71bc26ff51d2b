package sandbox

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// placeholder is the address that kops gives a record until dns-controller sets it.
const placeholder = "203.0.113.123"

// published returns the addresses of api.internal.
func (c *Cluster) published() []string {
	zone, _ := c.Account.HostedZones.Get(c.HostedZone)
	for _, record := range zone.Records {
		if record.Name == "api.internal."+c.Name {
			return record.Values
		}
	}
	return nil
}

func (c *Cluster) publish(addresses ...string) {
	record := fakeaws.Record{Name: "api.internal." + c.Name, Type: "A", Values: addresses}
	c.Account.HostedZones.Edit(c.HostedZone, func(z *fakeaws.HostedZone) {
		z.Records = append(slices.DeleteFunc(z.Records, func(r fakeaws.Record) bool { return r.Name == record.Name }), record)
	})
}

// updateDNS is dns-controller, which runs only while the API does. It writes only when the masters have changed.
func (c *Cluster) updateDNS() {
	if addresses := c.apiAddresses(); len(addresses) > 0 && !c.dnsStuck && !slices.Equal(addresses, c.announced) {
		c.announced = addresses
		c.publish(addresses...)
	}
}
