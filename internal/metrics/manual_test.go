package metrics_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/metrics"
)

func TestTheManualListsEveryMetric(t *testing.T) {
	page, err := os.ReadFile("../../docs/monitoring.md")
	if err != nil {
		t.Fatal(err)
	}
	row := regexp.MustCompile("(?m)^\\| `(lifeboat_\\w+)` \\|(?: `(\\w+)`)? \\| (.*) \\|$")
	var listed []metrics.Metric
	for _, cells := range row.FindAllStringSubmatch(string(page), -1) {
		listed = append(listed, metrics.Metric{Name: cells[1], Label: cells[2], Help: cells[3]})
	}
	if !slices.Equal(listed, metrics.Table) {
		t.Errorf("docs/monitoring.md lists\n%q\nand lifeboat writes\n%q", listed, metrics.Table)
	}
}
