package ui_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

func TestJSON(t *testing.T) {
	type inner struct{ List []int }
	type outer struct {
		inner
		Pointer *inner
		ByName  map[string]inner
		Empty   map[string]int
		Any     any
		Left    []int `json:",omitempty"`
		Time    time.Time
	}
	shared := &inner{}
	problem := &ui.Problem{Message: "<m>", Next: "n", ExitCode: 3}
	const member = `"error":{"message":"<m>","next":"n","exitCode":3}`
	for _, c := range []struct {
		result  any
		problem *ui.Problem
		want    string
	}{
		{[]string(nil), nil, `[]`},
		{nil, problem, `{` + member + `}`},
		{(*inner)(nil), problem, `{` + member + `}`},
		{shared, problem, `{"List":[],` + member + `}`},
		{[]int{1}, problem, `[1]`},
		{json.RawMessage(`{"a": null}`), problem, `{"a":null,` + member + `}`},
		{
			outer{Pointer: shared, ByName: map[string]inner{"a": {}}, Any: []inner{{}}}, nil,
			`{"List":[],"Pointer":{"List":[]},"ByName":{"a":{"List":[]}},"Empty":{},"Any":[{"List":[]}],"Time":"0001-01-01T00:00:00Z"}`,
		},
	} {
		document, err := ui.JSON(c.result, c.problem, text.Flags{})
		var got bytes.Buffer
		if err != nil || json.Compact(&got, document) != nil || got.String() != c.want {
			t.Errorf("got %s, %v; want %s", document, err, c.want)
		}
	}
	if shared.List != nil {
		t.Error("the result was changed")
	}
}

type ofCluster struct {
	Label string            `json:"label"`
	Tags  map[string]string `json:"tags"`
	Notes []string          `json:"notes"`
}

func (ofCluster) ClusterName() string { return "b.io" }

func TestJSONCompletesAdviceAndNoData(t *testing.T) {
	const bare = "`lifeboat list`"
	result := ofCluster{bare, map[string]string{"fix": bare}, []string{bare}}
	document, err := ui.JSON(result, &ui.Problem{Next: bare}, text.Flags{Name: "a.io"})
	for part, want := range map[string]int{bare: 2, "`lifeboat list --name b.io`": 1, "`lifeboat list --name a.io`": 1} {
		if err != nil || strings.Count(string(document), part) != want || result.Notes[0] != bare {
			t.Errorf("want %s %d times in %s (%v)", part, want, document, err)
		}
	}
}
