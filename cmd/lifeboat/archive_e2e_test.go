//go:build e2e

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

// TestE2EStockToolsOpenAnArchive runs the steps in the manual as they are written there.
func TestE2EStockToolsOpenAnArchive(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/archives.md")
	if err != nil {
		t.Fatal(err)
	}
	steps := regexp.MustCompile("(?s)## Open one without lifeboat.*?```sh\n(.*?)```").FindSubmatch(manual)
	if steps == nil {
		t.Fatal("the manual has no such steps")
	}
	c := realtest.NewWith(t, quickSandbox, sandbox.Spec{Masters: 1, Workers: -1})
	c.MustPut("answer", "kept-in-the-archive")
	dir := t.TempDir()
	shell := func(script string) string {
		cmd := exec.CommandContext(context.WithoutCancel(t.Context()), "bash", "-euo", "pipefail", "-c", script)
		cmd.Dir, cmd.Env = dir, c.Env()
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	shell(`age-keygen -o key.txt
		lifeboat snapshot --archive-to . --recipient "$(age-keygen -y key.txt)"
		mv */*.tar.zst.age archive.tar.zst.age`)
	shell(string(steps[1]))

	database, err := os.ReadFile(filepath.Join(dir, "opened/main.etcd/member/snap/db"))
	if err != nil || !strings.Contains(string(database), "kept-in-the-archive") {
		t.Errorf("etcdutl's database lacks the value: %v", err)
	}
	const keyset = "pki/private/kubernetes-ca/keyset.yaml"
	if stored, _ := c.Account.Object(sandbox.Bucket, c.Name+"/"+keyset); shell("cat opened/state/"+keyset) != string(stored.Body) {
		t.Error("the CA is not the cluster's")
	}
}
