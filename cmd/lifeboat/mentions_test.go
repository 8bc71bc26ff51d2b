package main

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

var (
	inBackticks = regexp.MustCompile("`(lifeboat [^`]+)`")
	fenced      = regexp.MustCompile("(?ms)^ *```(?:sh|bash|shell|console|cron|crontab)\n(.*?)^ *```")
	onShellLine = regexp.MustCompile(`(?m)(?:^ *|\$ |\$\(|[|;&*] +|bin/)(lifeboat .*)`)
	shellWord   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
	// placeholder matches a word that stands for a value: a verb of fmt, a variable, or capitals.
	placeholder = regexp.MustCompile(`[%${<]|^[A-Z_]+$|^[A-Z]+[:=]|\.\.\.`)
	trailing    = regexp.MustCompile(`^(\|\|?|&&?|;|#.*|\d?>.*|<)$`)
)

// TestEveryMentionedCommandParses keeps the manual, the examples in the help and
// the hints in errors from naming a command, a flag or a value that does not exist.
func TestEveryMentionedCommandParses(t *testing.T) {
	mentions := map[string]string{} // where each was found
	for _, cmd := range everyCommandBelow(newRootCommand(newApp(io.Discard, io.Discard))) {
		note(mentions, "help of "+cmd.CommandPath(), onShellLine, cmd.Example)
	}
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() && entry.Name() != ".." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return cmp.Or(err, fs.SkipDir)
		case strings.HasSuffix(path, ".md"):
			return mentionsInManual(mentions, path)
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			return mentionsInSource(mentions, path)
		}
		return nil
	})
	if err != nil || len(mentions) < 50 {
		t.Fatalf("found %d mentions: %v", len(mentions), err)
	}
	for line, where := range mentions {
		if err := parseMention(line); err != nil {
			t.Errorf("%s: %s: %v", where, line, err)
		}
	}
}

func TestWrongMentionsAreFound(t *testing.T) {
	for _, line := range []string{"lifeboat snapshots", "lifeboat volumes purge", "lifeboat list --all", "lifeboat check --max-age 2", "lifeboat show a b"} {
		if parseMention(line) == nil {
			t.Errorf("%s passes", line)
		}
	}
}

func note(mentions map[string]string, where string, pattern *regexp.Regexp, text string) {
	for _, match := range pattern.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		if !strings.HasPrefix(match[1], "lifeboat set SET, ") { // a snapshot's description
			mentions[match[1]] = where
		}
	}
}

func mentionsInManual(mentions map[string]string, path string) error {
	text, err := os.ReadFile(path)
	note(mentions, path, inBackticks, string(text))
	for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
		note(mentions, path, onShellLine, block[1])
	}
	return err
}

func mentionsInSource(mentions map[string]string, path string) error {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for node := range ast.Preorder(file) {
		if expr, ok := node.(ast.Expr); ok {
			note(mentions, path, inBackticks, textOf(expr))
		}
	}
	return nil
}

// textOf returns a string literal or a sum of strings, with %s for what is not literal.
func textOf(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(expr.Value)
		return text
	case *ast.BinaryExpr:
		return textOf(expr.X) + textOf(expr.Y)
	}
	return "%s"
}

// parseMention finds what is wrong with a command line, other than missing
// arguments: prose names a command without them.
func parseMention(line string) error {
	var words []string
	for _, word := range shellWord.FindAllString(line, -1)[1:] {
		if trailing.MatchString(word) {
			break
		}
		if words = append(words, strings.Trim(word, `"';)`)); strings.HasSuffix(word, ";") || strings.HasSuffix(word, ")") {
			break
		}
	}
	root := newRootCommand(newApp(io.Discard, io.Discard))
	root.InitDefaultHelpCmd()
	cmd, rest, err := root.Find(words)
	if err != nil || cmd.Name() == "help" {
		return err
	}
	cmd.InitDefaultHelpFlag()
	flags := cmd.Flags()
	err = flags.ParseAll(rest, func(flag *pflag.Flag, value string) error {
		if placeholder.MatchString(value) {
			return nil
		}
		return flags.Set(flag.Name, value)
	})
	if _, noValue := errors.AsType[*pflag.ValueRequiredError](err); err != nil && !noValue {
		return err
	}
	args := slices.DeleteFunc(flags.Args(), func(arg string) bool { return placeholder.MatchString(arg) || strings.ContainsAny(arg, "[|]") })
	if err := cmd.ValidateArgs(args); err != nil && !strings.Contains(err.Error(), " needs ") {
		return err
	}
	return nil
}
