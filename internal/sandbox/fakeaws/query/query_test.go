package query_test

import (
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/query"
)

func nest(t *testing.T, form string) *query.Node {
	t.Helper()
	params, err := query.Parse(form)
	if err != nil {
		t.Fatal(err)
	}
	return query.Nest(params)
}

func TestListsAreInNumericOrder(t *testing.T) {
	got := nest(t, "F.1.V.10=c&F.1.V.2=b+%26&F.1.V.1=a&F.1.V.x=no").List("F")[0].Texts("V")
	if want := []string{"a", "b &", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEmptyIsNotAbsent(t *testing.T) {
	n := nest(t, "Tag.1.Value=&Size=")
	if n.Get("Tag.1.Value") == nil || n.Get("Tag.2.Value") != nil {
		t.Error("only Tag.1.Value was given")
	}
	if _, err := n.Int("Size", 1); err == nil {
		t.Error("an empty number was accepted")
	}
	if got, err := n.Int("Iops", 7); got != 7 || err != nil {
		t.Errorf("absent number: got %d, %v, want the fallback", got, err)
	}
}

func TestMalformedForms(t *testing.T) {
	for _, form := range []string{"a=%zz", "a=1&a=2"} {
		if _, err := query.Parse(form); err == nil {
			t.Errorf("%q was accepted", form)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("Action=X&Filter.1.Name=tag%3Aa&Filter.1.Value.1=&.=x&Filter=y")
	f.Fuzz(func(t *testing.T, form string) {
		params, err := query.Parse(form)
		if err != nil {
			return
		}
		root := query.Nest(params)
		for name, want := range params {
			if got := root.Text(name); got != want || len(root.List(name)) >= len(params) {
				t.Errorf("%q: got %q with %d items, want %q", name, got, len(root.List(name)), want)
			}
		}
	})
}
