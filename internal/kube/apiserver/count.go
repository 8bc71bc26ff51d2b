package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const countsAtOnce = 8

// Count returns how many objects each of resources has. A resource is a plural,
// followed by its group where etcd's keys hold one: "pods", "deployments",
// "widgets.example.com". Those that the server does not list, or that the user
// may not, are left out.
func (c *Client) Count(ctx context.Context, resources []string) (map[string]int, error) {
	paths, err := c.discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the API's resources: %w", err)
	}
	var mu sync.Mutex
	counts := map[string]int{}
	listed := lists.Filter(resources, func(resource string) bool { return paths[resource] != "" })
	return counts, wait.Limited(ctx, countsAtOnce, listed, func(ctx context.Context, _ int, resource string) error {
		n, err := c.count(ctx, paths[resource])
		if errors.Is(err, ErrForbidden) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot count %s: %w", resource, err)
		}
		mu.Lock()
		defer mu.Unlock()
		counts[resource] = n
		return nil
	})
}

// count asks for one object, since the server says how many more there are.
// One older than Kubernetes 1.16 does not, and is read to the end.
func (c *Client) count(ctx context.Context, path string) (int, error) {
	total := 0
	for size, next := 1, ""; ; size = 250 {
		page, err := list[struct{}](ctx, c, path, size, next, anyJSON)
		if err != nil {
			return 0, err
		}
		total += len(page.Items)
		if rest := page.Metadata.RemainingItemCount; rest != nil {
			return total + *rest, nil
		}
		if next = page.Metadata.Continue; next == "" {
			return total, nil
		}
	}
}

// discover returns the path of each resource, by plural and by plural and group.
// A plural that several groups have goes to the first, as it does in kubectl.
func (c *Client) discover(ctx context.Context) (map[string]string, error) {
	type group struct {
		Name             string
		PreferredVersion struct{ GroupVersion string }
	}
	groups, err := get[struct{ Groups []group }](ctx, c, "/apis")
	if err != nil {
		return nil, err
	}
	paths := map[string]string{}
	for _, g := range append([]group{{}}, groups.Groups...) {
		root := rootOf(cmp.Or(g.PreferredVersion.GroupVersion, "v1"))
		served, err := get[struct {
			Resources []struct {
				Name  string
				Verbs []string
			}
		}](ctx, c, root)
		if err != nil && g.Name == "" {
			return nil, err
		} // an aggregated group that is down stores nothing in this etcd
		for _, r := range served.Resources {
			for _, name := range []string{r.Name, r.Name + "." + g.Name} {
				if paths[name] == "" && slices.Contains(r.Verbs, "list") {
					paths[name] = path.Join(root, r.Name)
				}
			}
		}
	}
	return paths, nil
}
