//go:build e2e

package main

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

func TestE2EDrillsOnARealAPIServer(t *testing.T) {
	apiServer, err := exec.LookPath("kube-apiserver")
	if err != nil {
		t.Fatal(err)
	}
	options := quickSandbox
	options.APIServer = apiServer
	c := realtest.NewWith(t, options, sandbox.Spec{Masters: 1})
	hold := func(args ...string) (record drill.Record) {
		p := newProcess(t, c.Env(), append([]string{"drill", "-o", "json"}, args...)...).exits(0)
		if err := json.Unmarshal([]byte(p.stdout.String()), &record); err != nil || record.Verdict != drill.Passed {
			t.Fatalf("%v\n%s", err, &p.stdout)
		}
		return record
	}
	hold("--live", "--yes")

	// The live drill's set holds one ConfigMap that the cluster no longer does: the first canary.
	counts := hold().Objects
	i := slices.IndexFunc(counts, func(count drill.Count) bool { return count.Resource == "configmaps" })
	if i < 0 || counts[i].Live == nil || counts[i].Set != *counts[i].Live+1 {
		t.Errorf("objects = %+v", counts)
	}
}
