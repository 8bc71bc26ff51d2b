package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// shell runs commands on one sandbox directory.
type shell struct {
	*testing.T
	dir string
}

func (s shell) want(code int, text string, args ...string) {
	s.Helper()
	var out strings.Builder
	if got := run(s.Context(), append(args, "--dir", s.dir), &out, &out); got != code || !strings.Contains(out.String(), text) {
		s.Fatalf("%q: exit %d, want %d and %q in:\n%s", args, got, code, text, out.String())
	}
}

// up starts a sandbox and returns once it serves. The function it returns waits for its end.
func (s shell) up(ctx context.Context, args ...string) (wait func()) {
	s.Helper()
	var log strings.Builder
	code, ended := 0, make(chan struct{})
	go func() {
		defer close(ended)
		code = run(ctx, append([]string{"up", "--stand-in", "--dir", s.dir}, args...), io.Discard, &log)
	}()
	s.Cleanup(func() { <-ended })
	for {
		if script, _ := os.ReadFile(filepath.Join(s.dir, envFile)); strings.Contains(string(script), "export") {
			break
		}
		select {
		case <-ended:
			s.Fatalf("up exited %d: %s", code, log.String())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return func() {
		s.Helper()
		if <-ended; code != 0 {
			s.Errorf("up exited %d: %s", code, log.String())
		}
	}
}

func TestASession(t *testing.T) {
	s := shell{t, filepath.Join(t.TempDir(), "it's $a dir")}
	wait := s.up(t.Context(), "--masters", "1", "--boot-time", "0", "--shutdown-time", "0")
	out, err := exec.Command("/bin/sh", "-c", `AWS_PROFILE=real; . "$0"; printf '%s' "$AWS_PROFILE$KUBECONFIG"`, filepath.Join(s.dir, envFile)).Output()
	if want := filepath.Join(s.dir, kubeconfigFile); err != nil || string(out) != want {
		t.Errorf("the shell printed %q, %v; want %q", out, err, want)
	}
	s.want(1, "already up", "up", "--stand-in")
	s.want(0, "Wrote 20 objects", "load", "20")
	s.want(0, "", "put", "greeting", "hello, world")
	s.want(1, "not a valid name", "put", "../Greeting", "x")
	s.want(0, "greeting=hello, world\n", "get")
	s.want(0, "6 namespaces, 13 ConfigMaps and 6 Secrets", "status")
	s.want(0, "vol-", "claim", "default", "data")
	s.want(1, "exists", "claim", "default", "data")
	s.want(0, "", "claim", "default", "data", "--delete")
	s.want(1, "not found", "claim", "default", "data", "--delete")
	s.want(1, "--archive-to s3://vault", "disaster", "cluster-deleted")
	s.want(0, "Must specify --yes", "kops", "update", "cluster", "--admin")
	s.want(0, "No rolling-update required", "kops", "rolling-update", "cluster", "--yes")
	s.want(1, `not "prod.example.com"`, "kops", "update", "cluster", "--name", "prod.example.com", "--yes")
	s.want(1, "could not find instance", "kops", "delete", "instance", "i-0", "--yes")
	s.want(1, "is not a cluster spec", "kops", "replace", "-f", filepath.Join(s.dir, envFile))
	s.want(0, "keys-deleted", "disaster", "keys-deleted")
	s.want(1, "is not set", "get", "greeting")
	s.want(0, "blank-volumes", "disaster", "blank-volumes")
	s.want(0, "main/a: its volume is blank", "status")
	s.want(1, "no quorum", "get")
	s.want(0, "", "down")
	if _, err := os.Stat(s.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the directory is still there after down: %v", err)
	}
	wait()
	s.want(0, "No sandbox is up", "down")
}

func TestUpClearsAKilledSandboxAndSparesOtherFiles(t *testing.T) {
	s := shell{t, t.TempDir()}
	write := func(name string) {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("notes")
	write(kubeconfigFile)
	s.want(1, "is not a sandbox's", "up", "--stand-in")
	write(lockFile)
	write(controlFile)
	s.want(1, "no sandbox is up", "status")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	wait := s.up(ctx, "--masters", "1", "--etcd", "main")
	interrupt()
	wait()
	if left, _ := os.ReadDir(s.dir); len(left) != 1 || left[0].Name() != "notes" {
		t.Errorf("left %v, want the notes alone", left)
	}
}

func TestBadUsage(t *testing.T) {
	s := shell{t, filepath.Join(t.TempDir(), "unused")}
	s.want(2, "1, 3 or 5", "up", "--masters", "2")
	s.want(2, "1, 3 or 5", "up", "--masters", "0")
	s.want(2, "from 0 to 1", "up", "--unkind", "10")
	s.want(2, "negative", "up", "--latency", "-1s")
	s.want(2, "number of objects", "load", "many")
	s.want(2, "quorum-lost", "disaster", "flood")
	s.want(2, "it takes update cluster", "kops", "get", "clusters")
	s.want(2, "no Terraform", "kops", "update", "cluster", "--target", "terraform")
	s.want(2, "needs -f", "kops", "replace")
	s.want(2, "--help", "put", "name")
	s.want(0, "zone-down", "disaster")
	if _, err := os.Stat(s.dir); err == nil {
		t.Error("a refused command made the directory")
	}
}
