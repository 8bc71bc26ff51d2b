package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// document returns stdout, which must be exactly one JSON document.
func document(ts *testscript.TestScript) any {
	stdout := ts.ReadFile("stdout")
	if !json.Valid([]byte(stdout)) {
		ts.Fatalf("stdout is not exactly one JSON document")
	}
	decoder := json.NewDecoder(strings.NewReader(stdout))
	decoder.UseNumber()
	var value any
	ts.Check(decoder.Decode(&value))
	return value
}

func checkDocument(ts *testscript.TestScript, exitCode int) {
	object, ok := document(ts).(map[string]any)
	if !ok {
		return
	}
	want := strconv.Itoa(exitCode)
	if exitCode == 0 {
		want = ""
	}
	if got := strings.Join(lookUp(object, []string{"error", "exitCode"}), ""); got != want {
		ts.Fatalf("error.exitCode is %q with exit code %d", got, exitCode)
	}
}

// lookUp returns the values at a path. Its elements are keys, indexes, "#" for
// a length, "*" for every element, and KEY=VALUE for the elements that have it.
func lookUp(value any, path []string) []string {
	if len(path) == 0 {
		if text, ok := value.(string); ok {
			return []string{text}
		}
		text, _ := json.Marshal(value)
		return []string{string(text)}
	}
	var found []string
	switch value := value.(type) {
	case map[string]any:
		if member, ok := value[path[0]]; ok {
			found = lookUp(member, path[1:])
		}
	case []any:
		if path[0] == "#" {
			return []string{strconv.Itoa(len(value))}
		}
		key, want, filter := strings.Cut(path[0], "=")
		for i, element := range value {
			if path[0] == "*" || path[0] == strconv.Itoa(i) || filter && strings.Join(lookUp(element, []string{key}), "") == want {
				found = append(found, lookUp(element, path[1:])...)
			}
		}
	}
	return found
}

func valueAt(ts *testscript.TestScript, path string) (string, bool) {
	found := lookUp(document(ts), strings.FieldsFunc(path, func(r rune) bool { return r == '.' }))
	return strings.Join(found, ","), len(found) > 0
}

// jsonCommand checks that a path exists in stdout and, given a pattern, that
// the values there, joined by commas, match it in full.
func jsonCommand(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, args, 1, 2, "[!] json PATH [PATTERN]")
	got, ok := valueAt(ts, args[0])
	if ok && len(args) == 2 {
		pattern, err := regexp.Compile(fmt.Sprintf("(?s)^(?:%s)$", args[1]))
		ts.Check(err)
		ok = pattern.MatchString(got)
	}
	if ok == negated {
		ts.Fatalf("%s is %q", args[0], got)
	}
}

func jsonenvCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "jsonenv VARIABLE PATH")
	got, ok := valueAt(ts, args[1])
	if !ok {
		ts.Fatalf("stdout has no %s", args[1])
	}
	ts.Setenv(args[0], got)
}
