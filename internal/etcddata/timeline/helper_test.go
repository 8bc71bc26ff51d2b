package timeline_test

import (
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/volumes"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logTo(t testing.TB) progress.Step {
	return progress.Of(volumes.Cluster{Progress: func(e volumes.Event) { t.Log(e.Message) }}, "read")
}

func contents(t testing.TB, view embedded.View) map[string]string {
	found := map[string]string{}
	must(t, view.Each(t.Context(), "", func(key string, value []byte) error {
		found[key] = string(value)
		return nil
	}))
	return found
}
