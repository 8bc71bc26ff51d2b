package fakeaws

import (
	"cmp"
	"slices"
	"strings"
)

var route53Operations = map[string]operation{
	"ListHostedZonesByName":  anywhere(listZonesByName),
	"ListResourceRecordSets": reads(listRecords),
}

func routeRoute53(q *request) error {
	if err := q.parseParams(q.http.URL.RawQuery); err != nil {
		return err
	}
	path := strings.Split(strings.Trim(q.http.URL.Path, "/"), "/")[1:]
	switch q.Action = q.http.Method + " " + strings.Join(path, "/"); {
	case q.Action == "GET hostedzonesbyname":
		q.Action = "ListHostedZonesByName"
	case len(path) == 3 && q.Action == "GET hostedzone/"+path[1]+"/rrset":
		q.Action, q.Params["Id"] = "ListResourceRecordSets", path[1]
	}
	return nil
}

func absolute(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) + "." }

// dnsOrder returns a key that sorts names as Route 53 does, by their labels reversed.
func dnsOrder(name string) string {
	if name == "" {
		return ""
	}
	labels := strings.Split(absolute(name), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}

// listFrom sorts items by key, and returns one page of those from start on,
// with the first item of the next page if there is one. Route 53 takes a name
// as a place to start, not as a filter.
func listFrom[T any](q *request, items []T, key func(T) string, start string, most int32) ([]T, *T, error) {
	size, err := q.bounded("maxitems", most, 1, unpaged)
	if err != nil {
		return nil, nil, err
	}
	size = min(size, most)
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	items = slices.DeleteFunc(items, func(item T) bool { return key(item) < start })
	q.out.number("MaxItems", size)
	q.out.boolean("IsTruncated", len(items) > int(size))
	if len(items) > int(size) {
		return items[:size], &items[size], nil
	}
	return items, nil, nil
}

func listZonesByName(q *request) error {
	w := q.out
	key := func(z *HostedZone) string { return dnsOrder(z.Name) + " " + z.ID }
	start := key(&HostedZone{Name: q.in.Text("dnsname"), ID: q.in.Text("hostedzoneid")})
	zones, next, err := listFrom(q, slices.Collect(q.account.HostedZones.all()), key, start, 100)
	writeList(w, "HostedZones", "HostedZone", zones, func(z *HostedZone) {
		w.text("Id", "/hostedzone/"+z.ID)
		w.text("Name", absolute(z.Name))
		w.element("Config", func() { w.boolean("PrivateZone", z.Private) })
		w.number("ResourceRecordSetCount", int32(len(z.Records)))
	})
	if next != nil {
		w.text("NextDNSName", absolute((*next).Name))
		w.text("NextHostedZoneId", (*next).ID)
	}
	return err
}

func listRecords(q *request) error {
	w, id := q.out, q.in.Text("Id")
	if err := q.authorize(access{arn: "arn:aws:route53:::hostedzone/" + id}); err != nil {
		return err
	}
	zone := q.account.HostedZones.get(id)
	if zone == nil {
		return errorf("NoSuchHostedZone", "No hosted zone found with ID: %s", id)
	}
	key := func(r Record) string { return dnsOrder(r.Name) + " " + r.Type }
	start := key(Record{Name: q.in.Text("name"), Type: q.in.Text("type")})
	records, next, err := listFrom(q, slices.Clone(zone.Records), key, start, 300)
	writeList(w, "ResourceRecordSets", "ResourceRecordSet", records, func(r Record) {
		w.text("Name", absolute(r.Name))
		w.text("Type", r.Type)
		if r.Alias != "" {
			w.element("AliasTarget", func() { w.text("DNSName", absolute(r.Alias)) })
			return
		}
		w.number("TTL", 60)
		writeList(w, "ResourceRecords", "ResourceRecord", r.Values, func(value string) { w.text("Value", value) })
	})
	if next != nil {
		w.text("NextRecordName", absolute(next.Name))
		w.text("NextRecordType", next.Type)
	}
	return err
}
