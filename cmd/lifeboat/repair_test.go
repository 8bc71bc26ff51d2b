package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

// This kops has an etcd-manager that leaves the old member in its place for good.
func TestRepairOfRealEtcdLosesNoWrite(t *testing.T) {
	t.Parallel()
	c := realtest.NewWith(t, quickSandbox, sandbox.Spec{Kops: "1.30.0", Etcd: []string{"main"}})
	writing, stop := context.WithCancel(t.Context())
	defer stop()
	var acknowledged []string
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 0; writing.Err() == nil; i++ {
			key := fmt.Sprintf("/load/%06d", i)
			ctx, cancel := context.WithTimeout(writing, time.Second)
			if store, err := c.Store(ctx, "main"); err == nil {
				if _, err := store.Apply(ctx, engine.Change{Key: key, Value: []byte("x")}); err == nil {
					acknowledged = append(acknowledged, key)
				}
			}
			cancel()
			time.Sleep(20 * time.Millisecond)
		}
	})
	p := newProcess(t, c.Env(), "repair", "member", "main/a", "--yes", "-v").exits(0)
	stop()
	writer.Wait()

	said := strings.Join(strings.Fields(p.stdout.String()), " ")
	for _, want := range []string{"lifeboat removes the old member", "3 members of main hold the same data", "main/a is repaired"} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in: %s", want, said)
		}
	}
	store, err := c.Store(t.Context(), "main")
	if err != nil {
		t.Fatal(err)
	}
	pairs, _, err := store.List(t.Context(), "/load/")
	stored := map[string]bool{}
	for _, pair := range pairs {
		stored[pair.Key] = true
	}
	if err != nil || len(acknowledged) == 0 {
		t.Fatalf("%d writes were acknowledged, and reading them gives %v", len(acknowledged), err)
	}
	for _, key := range acknowledged {
		if !stored[key] {
			t.Errorf("%s is lost", key)
		}
	}
}
