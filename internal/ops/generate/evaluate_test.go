package generate_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
)

// plan is a module with its variables filled in, as Terraform would evaluate it.
type plan struct {
	t     *testing.T
	known *hcl.EvalContext
	// blocks holds the resources by address, and locals the local values that are not evaluated yet.
	blocks map[string]*hclsyntax.Block
	locals hclsyntax.Attributes
	// refusals holds the messages of the validations and preconditions that fail.
	refusals []string
}

// planOf evaluates a module. Each of tfvars is a line of a file of variables.
func planOf(t *testing.T, module generate.File, tfvars ...string) *plan {
	t.Helper()
	p := &plan{t: t, known: standIns(), blocks: map[string]*hclsyntax.Block{}, locals: hclsyntax.Attributes{}}
	given, values := p.parse(strings.Join(tfvars, "\n")).Attributes, map[string]cty.Value{}
	var variables []*hclsyntax.Block
	for _, block := range p.parse(module.Content).Blocks {
		switch block.Type {
		case "variable":
			variables = append(variables, block)
			values[block.Labels[0]] = p.variable(block, given[block.Labels[0]])
			delete(given, block.Labels[0])
		case "locals":
			maps.Copy(p.locals, block.Body.Attributes)
		case "resource":
			p.blocks[strings.Join(block.Labels, ".")] = block
		}
	}
	if len(given) > 0 {
		t.Fatalf("the module has no variable %q", slices.Collect(maps.Keys(given)))
	}
	p.known.Variables["var"] = cty.ObjectVal(values)
	for _, block := range variables {
		p.check(block)
	}
	if len(p.refusals) == 0 {
		for _, block := range p.blocks {
			p.check(block)
		}
	}
	return p
}

func (p *plan) parse(text string) *hclsyntax.Body {
	file, problems := hclsyntax.ParseConfig([]byte(text), "main.tf", hcl.InitialPos)
	if problems.HasErrors() {
		p.t.Fatalf("%v in:\n%s", problems, text)
	}
	return file.Body.(*hclsyntax.Body)
}

func (p *plan) variable(block *hclsyntax.Block, given *hclsyntax.Attribute) cty.Value {
	if given == nil {
		given = block.Body.Attributes["default"]
	}
	if given == nil {
		if block.Labels[0] != "archive_profile" { // Only the provider uses it.
			p.refusals = append(p.refusals, block.Labels[0]+" is not set")
		}
		return cty.StringVal("")
	}
	kind, defaults, _ := typeexpr.TypeConstraintWithDefaults(block.Body.Attributes["type"].Expr)
	value := p.value(given.Expr)
	if defaults != nil {
		value = defaults.Apply(value)
	}
	return must(convert.Convert(value, kind))
}

func (p *plan) check(block *hclsyntax.Block) {
	if condition := block.Body.Attributes["condition"]; condition != nil && p.value(condition.Expr).False() {
		p.refusals = append(p.refusals, p.value(block.Body.Attributes["error_message"].Expr).AsString())
	}
	for _, inner := range block.Body.Blocks {
		p.check(inner)
	}
}

// value evaluates an expression, after the local values that it uses.
func (p *plan) value(expression hcl.Expression) cty.Value {
	for _, used := range expression.Variables() {
		if used.RootName() != "local" {
			continue
		}
		if local := p.locals[used[1].(hcl.TraverseAttr).Name]; local != nil {
			delete(p.locals, local.Name)
			all := map[string]cty.Value{local.Name: p.value(local.Expr)}
			maps.Copy(all, p.known.Variables["local"].AsValueMap())
			p.known.Variables["local"] = cty.ObjectVal(all)
		}
	}
	value, problems := expression.Value(p.known)
	if problems.HasErrors() {
		p.t.Fatal(problems)
	}
	return value
}

// argument returns a string argument of the resource at an address.
func (p *plan) argument(address, name string) string {
	p.t.Helper()
	if len(p.refusals) > 0 || p.blocks[address] == nil {
		p.t.Fatalf("the plan has no %s: %q", address, p.refusals)
	}
	return p.value(p.blocks[address].Body.Attributes[name].Expr).AsString()
}

// local returns a local value as JSON.
func (p *plan) local(name string) string {
	return p.value(p.parse("it = jsonencode(local." + name + ")").Attributes["it"].Expr).AsString()
}

// standIns returns what Terraform learns from AWS, and the functions that the module calls.
func standIns() *hcl.EvalContext {
	object := func(path string, value cty.Value) cty.Value {
		for _, name := range slices.Backward(strings.Split(path, ".")) {
			value = cty.ObjectVal(map[string]cty.Value{name: value})
		}
		return value
	}
	role := object("arn", cty.StringVal("arn:aws:iam::111122223333:role/any"))
	return &hcl.EvalContext{
		Variables: map[string]cty.Value{
			"local":         cty.EmptyObjectVal,
			"aws_s3_bucket": object("archives.arn", cty.StringVal("arn:aws:s3:::vault")),
			"aws_iam_role":  cty.ObjectVal(map[string]cty.Value{"backup": role, "restore": role, "read": role}),
			"data": cty.ObjectVal(map[string]cty.Value{
				"aws_caller_identity": object("this.account_id", cty.StringVal("111122223333")),
				"aws_partition": object("this", cty.ObjectVal(map[string]cty.Value{
					"partition": cty.StringVal("aws"), "dns_suffix": cty.StringVal("amazonaws.com"),
				})),
			}),
		},
		Functions: terraformFunctions,
	}
}

var terraformFunctions = map[string]function.Function{
	"can": tryfunc.CanFunc, "try": tryfunc.TryFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc,
	"concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "flatten": stdlib.FlattenFunc,
	"format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "jsonencode": stdlib.JSONEncodeFunc, "keys": stdlib.KeysFunc,
	"lower": stdlib.LowerFunc, "merge": stdlib.MergeFunc, "regex": stdlib.RegexFunc, "setproduct": stdlib.SetProductFunc,
	"sort": stdlib.SortFunc, "split": stdlib.SplitFunc, "substr": stdlib.SubstrFunc, "trimprefix": stdlib.TrimPrefixFunc,
	"trimsuffix": stdlib.TrimSuffixFunc, "values": stdlib.ValuesFunc, "reverse": stdlib.ReverseListFunc,
	// The rest are Terraform's own.
	"alltrue": functionOf(func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(!slices.ContainsFunc(args[0].AsValueSlice(), cty.Value.False)), nil
	}),
	"coalesce": functionOf(func(args []cty.Value) (cty.Value, error) {
		return args[slices.IndexFunc(args, func(arg cty.Value) bool { return arg.AsString() != "" })], nil
	}),
	"length": functionOf(func(args []cty.Value) (cty.Value, error) {
		if args[0].Type() == cty.String {
			return stdlib.Strlen(args[0])
		}
		return stdlib.Length(args[0])
	}),
	"replace": functionOf(func(args []cty.Value) (cty.Value, error) {
		if old := args[1].AsString(); len(old) > 1 && old[0] == '/' && old[len(old)-1] == '/' {
			return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
		}
		return stdlib.Replace(args[0], args[1], args[2])
	}),
	"sha256": functionOf(func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(fmt.Sprintf("%x", sha256.Sum256([]byte(args[0].AsString())))), nil
	}),
	"startswith": functionOf(func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(strings.HasPrefix(args[0].AsString(), args[1].AsString())), nil
	}),
}

func functionOf(call func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}
