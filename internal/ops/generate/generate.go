// Package generate writes the files that deploy lifeboat, filled in for one
// cluster: IAM policies, a Terraform module, CronJobs, systemd units, alerts and a runbook.
package generate

import (
	"embed"
	"fmt"
	"strconv"
	"strings"
	"text/template"

	"github.com/lifeboat/lifeboat/internal/text"
)

// File is a generated file and the name it would have.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
	// Private marks a file that only its owner may read.
	Private bool `json:"-"`
}

//go:embed *.yaml *.tf *.md *.sh lifeboat.*
var templates embed.FS

// escapes holds, for each language, the function that keeps a value text in it.
var escapes = template.FuncMap{
	// Go's escapes are a subset of those of YAML's and of PromQL's strings.
	"quote":    strconv.QuoteToASCII,
	"argument": containerArgument,
	"word":     unitWord,
	"setting":  unitSetting,
	"env":      environmentValue,
	"sh":       text.Line,
	"hcl":      hclString,
	"md":       markdown,
	// These write Terraform too, from texts that may hold references.
	"expression": hclExpression,
	"list":       hclList,
	"lines":      hclLines,
	"keys":       hclLists[map[string]words],
	"found":      hclLists[found],
}

// render fills in a template, which may call on the templates in more. Their
// delimiters are {% and %}, since Prometheus's own templates have the usual ones.
func render[T any](name, source string, data T, more ...string) (File, error) {
	parsed, err := template.New(source).Delims("{%", "%}").Funcs(escapes).ParseFS(templates, append(more, source)...)
	var content strings.Builder
	if err == nil {
		err = parsed.Execute(&content, data)
	}
	if err != nil {
		return File{}, fmt.Errorf("cannot fill in %s: %w", name, err)
	}
	return File{Name: name, Content: content.String()}, nil
}
