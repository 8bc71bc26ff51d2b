package inspect

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Item is a line of a listing.
type Item struct {
	Ref
	Created time.Time `json:"created,omitzero"`
	// Unreadable says why the value cannot be decoded, such as "encrypted at rest (kms)".
	Unreadable string `json:"unreadable,omitempty"`
}

// List returns the objects that a query selects, by kind, namespace and name.
func (c *Cluster) List(ctx context.Context, q Query) ([]Item, error) {
	picks, err := c.picks(ctx, q)
	if err != nil {
		return nil, err
	}
	var items []Item
	err = c.walk(ctx, picks, func(s stored) error {
		item := Item{Ref: s.Ref}
		if o, err := c.Decode(s.key, s.value); err != nil {
			item.Unreadable = err.Error()
		} else {
			item.Created = o.GetCreationTimestamp().UTC()
		}
		items = append(items, item)
		return nil
	})
	return items, err
}

// Total is how many objects there are of a kind.
type Total struct {
	Resource string `json:"resource"`
	Kind     string `json:"kind"`
	Count    int    `json:"count"`
}

// Totals counts the objects that a query selects, by resource, without reading their values.
func (c *Cluster) Totals(ctx context.Context, q Query) ([]Total, error) {
	picks, err := resolve(q, c.kinds)
	if err != nil {
		return nil, err
	}
	var totals []Total
	for _, p := range picks {
		n, err := c.count(ctx, p)
		if err != nil {
			return nil, err
		}
		if n > 0 {
			totals = append(totals, Total{Resource: p.kind.Resource, Kind: p.kind.Name, Count: n})
		}
	}
	slices.SortFunc(totals, func(a, b Total) int { return cmp.Compare(a.Resource, b.Resource) })
	return totals, nil
}
