package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"
)

func init() { scriptCommands["promised"] = promisedCommand }

// broken returns the lines of a file in testdata/promised that are not among
// those offered today. Scripts out there rely on each, so -update-scripts adds
// lines to the file and never takes one out.
func broken(name string, offered []string) ([]string, error) {
	path := filepath.Join("testdata", "promised", name+".txt")
	content, err := os.ReadFile(path)
	promised := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	if *updateScripts {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, offered))))
		err = os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644)
	}
	return slices.DeleteFunc(promised, func(line string) bool { return slices.Contains(offered, line) }), err
}

func TestPromisedCommandsAndFlagsRemain(t *testing.T) {
	var offered []string
	for _, cmd := range everyCommandBelow(newRootCommand(newApp(io.Discard, io.Discard))) {
		offered = append(offered, cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			value := " VALUE"
			if flag.NoOptDefVal != "" {
				value = ""
			}
			offered = append(offered, cmd.CommandPath()+" --"+flag.Name+value)
			if flag.Shorthand != "" {
				offered = append(offered, cmd.CommandPath()+" -"+flag.Shorthand+value)
			}
		})
	}
	if gone, err := broken("flags", offered); err != nil || len(gone) > 0 {
		t.Errorf("gone: %q, %v", gone, err)
	}
}

// promisedCommand checks that stdout has every field of a list, with its type.
// Fields that it lacks may be in FILE, the output of another run.
func promisedCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 2, "promised NAME [FILE]")
	offered := fieldsOf("", document(ts))
	if len(args) > 1 {
		var other any
		decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(args[1])))
		decoder.UseNumber()
		ts.Check(decoder.Decode(&other))
		offered = append(offered, fieldsOf("", other)...)
	}
	gone, err := broken(args[0], offered)
	ts.Check(err)
	if len(gone) > 0 {
		ts.Fatalf("gone: %q", gone)
	}
}

func fieldsOf(path string, value any) (fields []string) {
	kind := "null"
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for key, member := range value {
			if !strings.HasSuffix(path, ".tags") { // whose keys are data
				fields = append(fields, fieldsOf(path+"."+key, member)...)
			}
		}
	case []any:
		kind = "array"
		for _, element := range value {
			fields = append(fields, fieldsOf(path+"[]", element)...)
		}
	case string:
		kind = "string"
	case json.Number:
		kind = "number"
	case bool:
		kind = "boolean"
	}
	return append(fields, "$"+path+" "+kind)
}
