package repo

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/lifeboat/lifeboat/"

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	list.Env = append(list.Environ(), "CGO_ENABLED=0") // as lifeboat is built
	var complaint strings.Builder
	list.Stderr = &complaint
	out, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &complaint)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func within(path string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return path == tree || strings.HasPrefix(path, tree+"/") })
}

func TestImportsPointOneWay(t *testing.T) {
	const etcdServer = "go.etcd.io/etcd/server/v3/etcdserver"
	sandbox := []string{"cmd/lifeboat-sandbox", "internal/sandbox"}
	tools := []string{"cmd", "internal/ops", "internal/ui", "internal/etcddata/embedded", etcdServer}
	forbidden := map[string][]string{
		"cmd/lifeboat":        append([]string{"internal/tests", "k8s.io/client-go/kubernetes/typed"}, sandbox...),
		"internal/ops/doctor": {"cmd"},
		"internal/ops/drill":  {"cmd"},
		"restore":             {"cmd", "internal/ui"},
		"snapshot":            append([]string{"restore", "internal/health"}, tools...),
		"volumes":             append([]string{"restore", "snapshot", "internal/formats/journal", "internal/health"}, tools...),
	}
	checked := 0
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...") {
		paths := strings.Fields(strings.ReplaceAll(line, module, ""))
		pkg, deps := paths[0], strings.Fields(line)[1:]
		if forbidden[pkg] != nil {
			checked++
		}
		for i, dep := range paths[1:] {
			// The sandbox judges lifeboat, so it may share none of lifeboat's beliefs.
			if within(dep, forbidden[pkg]...) || within(pkg, sandbox...) && strings.HasPrefix(deps[i], module) && !within(dep, sandbox...) {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
	if checked != len(forbidden) {
		t.Errorf("found %d of the %d packages that have rules", checked, len(forbidden))
	}
}

func TestNoJobImportsAnotherOrPrints(t *testing.T) {
	const ops = "internal/ops"
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+ops+"/...") {
		paths := strings.Fields(strings.ReplaceAll(line, module, ""))
		for _, dep := range paths[1:] {
			if within(dep, ops, "internal/ui") {
				t.Errorf("%s depends on %s", paths[0], dep)
			}
		}
	}
}
