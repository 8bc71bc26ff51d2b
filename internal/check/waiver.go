package check

import (
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// Waivers are failures that the operator chose to pass over, each "ID" or
// "ID:RESOURCE".
type Waivers []string

// ParseWaivers tidies what the operator typed and refuses ids outside known,
// so that a typing error never looks like a waiver.
func ParseWaivers(typed, known []string) (Waivers, error) {
	var waivers Waivers
	for _, text := range typed {
		id, resource, _ := strings.Cut(text, ":")
		id, resource = strings.ToLower(strings.TrimSpace(id)), strings.TrimSpace(resource)
		if !slices.Contains(known, id) {
			return nil, failure.Usage("--skip-check %q names no check", text).
				Next("Use ID or ID:RESOURCE, where ID is one of: %s.", strings.Join(known, ", "))
		}
		waivers = append(waivers, strings.TrimSuffix(id+":"+resource, ":"))
	}
	return waivers, nil
}

// Cover reports whether r is waived.
func (w Waivers) Cover(r Result) bool {
	return slices.Contains(w, r.ID) || slices.Contains(w, r.ID+":"+r.Resource)
}

// Apply turns each waived failure into a warning that keeps its detail.
func (w Waivers) Apply(results []Result) []Result {
	results = slices.Clone(results)
	for i, r := range results {
		if r.Status == Fail && w.Cover(r) {
			results[i].Status, results[i].Waived = Warn, true
		}
	}
	return results
}
