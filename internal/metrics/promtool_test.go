//go:build e2e

package metrics_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestE2EPromtoolAcceptsTheFile(t *testing.T) {
	promtool := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	promtool.Stdin = strings.NewReader(record(t, fileWith(t, ""), full(), bad("b.example.com", "check")))
	if out, err := promtool.CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
}
