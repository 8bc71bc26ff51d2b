package repo

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

//go:generate go test -run TestTheAPIOnlyGrows -update

var update = flag.Bool("update", false, "add what is newly exported to testdata/api.txt")

var public = []string{"volumes", "snapshot", "restore"}

// api returns a line for everything that a caller of the public packages can rely on.
func api(t *testing.T) []string {
	exports := map[string]string{}
	for _, line := range goList(t, "-export", "-f", "{{.ImportPath}} {{.Export}}", module+"volumes", module+"snapshot", module+"restore") {
		path, file, _ := strings.Cut(line, " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var lines, aliases []string
	for _, name := range public {
		pkg, err := compiled.Import(module + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, exported := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(exported); object.Exported() {
				if alias, ok := object.Type().(*types.Alias); ok && alias.Obj() == object {
					aliases = append(aliases, spell(types.Unalias(alias)), name+"."+exported)
				}
				for _, feature := range features(object) {
					lines = append(lines, name+"."+exported+feature)
				}
			}
		}
	}
	// A caller knows an internal type by the name that a public package gives it.
	for i := range lines {
		lines[i] = strings.NewReplacer(aliases...).Replace(lines[i])
	}
	slices.Sort(lines)
	return lines
}

func features(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf(" const %s = %s", spell(object.Type()), object.Val())}
	case *types.Var:
		return []string{" var " + spell(object.Type())}
	case *types.TypeName:
		return typeFeatures(object.Type())
	}
	return []string{" " + spell(object.Type())}
}

func typeFeatures(named types.Type) []string {
	fields, isStruct := named.Underlying().(*types.Struct)
	found := []string{" type " + spell(named.Underlying())}
	if isStruct {
		found = []string{" type struct"}
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				found = append(found, strings.TrimSpace(fmt.Sprintf(".%s %s %s", field.Name(), spell(field.Type()), fields.Tag(i))))
			}
		}
	}
	if types.Comparable(named) && isStruct {
		found = append(found, " comparable")
	}
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if method.Obj().Exported() {
			found = append(found, "."+method.Obj().Name()+" "+spell(method.Type()))
		}
	}
	return found
}

// spell writes a type with full import paths, and without the names of parameters, which may change.
func spell(t types.Type) string {
	signature, isFunc := t.(*types.Signature)
	if !isFunc {
		return strings.ReplaceAll(types.TypeString(t, nil), module, "")
	}
	list := func(tuple *types.Tuple) string {
		var names []string
		for v := range tuple.Variables() {
			names = append(names, spell(v.Type()))
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	text := "func" + list(signature.Params()) + " " + list(signature.Results())
	if signature.Variadic() {
		text += " variadic"
	}
	return text
}

func TestTheAPIOnlyGrows(t *testing.T) {
	const path = "testdata/api.txt"
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised, offered := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' }), api(t)
	if *update { // never takes a line out
		promised = slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, offered))))
		if err := os.WriteFile(path, []byte(strings.Join(promised, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range promised {
		if !slices.Contains(offered, line) {
			t.Errorf("removed or changed, which breaks callers: %s", line)
		}
	}
	for _, line := range offered {
		if !slices.Contains(promised, line) {
			t.Errorf("new, and kept for good once released; if it must be exported, run make docs: %s", line)
		}
	}
}

func TestTheAPINamesNoInternalOrForeignType(t *testing.T) {
	imported := regexp.MustCompile(`[\w./-]+/[\w./-]+\.[A-Z]\w*`)
	seen := false
	for _, line := range api(t) {
		for _, name := range imported.FindAllString(line, -1) {
			if name != "github.com/aws/aws-sdk-go-v2/aws.Config" {
				t.Errorf("%s names %s", line, name)
			}
			seen = true
		}
	}
	if !seen {
		t.Error("not even aws.Config was found")
	}
}
