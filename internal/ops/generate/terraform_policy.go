package generate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/lists"
)

// The module's policies come from the same code as those of IAM. That code is
// given references to Terraform's values in place of a cluster's own.

// mark encloses a reference within a text. No flag, variable or tag can hold it.
const mark = "\x00"

// reference stands for the value of a Terraform expression.
func reference(expression string) string { return mark + expression + mark }

// eachOf stands for each element of a Terraform list in turn. A text may have one of these.
func eachOf(list string) string { return reference("item in " + list) }

// withVariables returns s with a reference for each value that differs between clusters.
func (m module) withVariables(s scope, grant Grant) scope {
	s.cluster = m.name()
	s.partition = reference("local.partition")
	s.keys = words{eachOf("local.kms_keys")}
	s.regions = []string{reference("var.region")}
	if len(m.CopyTo) > 0 {
		s.regions = append(s.regions, eachOf("var.copy_to"))
	}
	s.archives = archives{asked: grant.ArchiveTo != ""}
	if m.Archives != nil {
		s.archives.bucket = place(reference("local.archive_bucket"))
		s.archives.dir = s.archives.bucket.sub(policyText(m.Archives.Path) + m.directory())
	}
	return s
}

// name stands for the cluster's name. It is "" for all clusters.
func (m module) name() string {
	if m.AllClusters {
		return ""
	}
	return reference("var.cluster_name")
}

// directory stands for the cluster's directory in a store.
func (m module) directory() string {
	if m.AllClusters {
		return "*"
	}
	return m.name()
}

// ArchivePrefix returns what the keys of the module's archives start with.
func (m module) ArchivePrefix() string {
	if m.AllClusters {
		return m.Archives.Path
	}
	return m.Archives.Path + m.name() + "/"
}

// ArchiveFiles returns the part of the archives' ARN that follows the bucket's name.
func (m module) ArchiveFiles() string { return "/" + policyText(m.ArchivePrefix()) + "*" }

// variablePlaces refers to lists, since a store that is not in S3 has no place.
func variablePlaces() places {
	return places{
		spec:    place(eachOf("local.spec")),
		base:    place(eachOf("local.config_base")),
		pki:     place(eachOf("local.key_store")),
		secrets: place(eachOf("local.secret_store")),
		store:   place(eachOf("local.store")),
		backups: []place{place(eachOf("local.backup_stores"))},
	}
}

// bucket returns the bucket that p is in, also if p starts with a reference to directories.
func (p place) bucket() place {
	first, _, _ := strings.Cut(string(p), "/")
	return place(strings.Replace(first, mark+"item in ", mark+`split("/", item)[0] in `, 1))
}

// hclExpression returns a text with references as a Terraform string or, if it has eachOf, a list of them.
func hclExpression(text string) string {
	var inner, list string
	for i, part := range strings.Split(text, mark) {
		if i%2 == 0 {
			quoted := hclString(part)
			inner += quoted[1 : len(quoted)-1]
			continue
		}
		expression, from, repeats := strings.Cut(part, " in ")
		if repeats {
			list = from
		}
		inner += "${" + expression + "}"
	}
	value := `"` + inner + `"`
	if strings.Count(text, mark) == 2 && strings.HasPrefix(text, mark) && strings.HasSuffix(text, mark) {
		value = inner[len("${") : len(inner)-len("}")]
	}
	if list != "" {
		return "[for item in " + list + " : " + value + "]"
	}
	return value
}

// hclList returns texts as a Terraform list on one line.
func hclList(texts []string) string {
	return "[" + strings.Join(lists.Map(texts, hclExpression), ", ") + "]"
}

// hclLines returns each of w once, as Terraform expressions.
func hclLines(w words) []string { return lists.Map(w.unique(), hclExpression) }

// hclLists returns the lines of a Terraform object of lists, aligned as `terraform fmt` does.
func hclLists[M ~map[string]L, L ~[]string](object M) (lines []string) {
	width := 0
	for key := range object {
		width = max(width, len(hclExpression(key)))
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		lines = append(lines, fmt.Sprintf("%-*s = %s", width, hclExpression(key), hclList(words(object[key]).unique())))
	}
	return lines
}
