package repo

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	repository := os.DirFS("../../..")
	top, _ := fs.Glob(repository, "*.md") // only a bad pattern fails
	pages, _ := fs.Glob(repository, "docs/*.md")
	if len(pages) == 0 {
		t.Fatal("the manual has no pages")
	}
	for _, page := range append(top, pages...) {
		for _, err := range brokenLinks(repository, page) {
			t.Errorf("%s: %v", page, err)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("# A restore's `--yes`\n```sh\n# comment\n```\n")},
		"docs/good.md": {Data: []byte("## Own\n[a](#own) [b](../README.md#a-restores---yes) [c](../docs) [d](https://example.com/#x)\n" +
			"```\n[e](code.md)\n```\n")},
		"docs/bad.md": {Data: []byte("[a](gone.md) [b](good.md#gone) [c](#own) [d](../README.md#comment)")},
	}
	for page, want := range map[string]int{"docs/good.md": 0, "docs/bad.md": 4} {
		if broken := brokenLinks(files, page); len(broken) != want {
			t.Errorf("%s: want %d broken links, got %v", page, want, broken)
		}
	}
}

func brokenLinks(files fs.FS, page string) []error {
	text, err := prose(files, page)
	if err != nil {
		return []error{err}
	}
	var broken []error
	for _, match := range link.FindAllStringSubmatch(text, -1) {
		if err := follow(files, page, match[1]); err != nil {
			broken = append(broken, err)
		}
	}
	return broken
}

func follow(files fs.FS, page, target string) error {
	if strings.Contains(target, "://") {
		return nil
	}
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if anchor == "" {
		_, err := fs.Stat(files, page)
		return err
	}
	text, err := prose(files, page)
	if err == nil && !slices.Contains(anchors(text), anchor) {
		return fmt.Errorf("%s has no heading for #%s", page, anchor)
	}
	return err
}

// prose returns a page without its blocks of code.
func prose(files fs.FS, page string) (string, error) {
	content, err := fs.ReadFile(files, page)
	return fencedCode.ReplaceAllString(string(content), ""), err
}

// anchors returns the anchor of each heading, as GitHub makes them.
func anchors(text string) []string {
	var found []string
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}
