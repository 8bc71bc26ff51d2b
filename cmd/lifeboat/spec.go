package main

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/specs"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

var specOutput = outputKind{"a spec that lifeboat wrote", func(head []byte, _ int64) bool { return specs.IsFile(head) }}

type specResult struct {
	*specs.Spec
	// YAML is what `kops replace -f` takes.
	YAML string `json:"yaml"`
	File string `json:"file,omitempty"`
}

// runShowSpec prints a source's spec, or writes it to file unless that is nil.
func runShowSpec(ctx context.Context, app *app, opts sourceOptions, name string, file *string) error {
	if file != nil {
		if err := checkOutputPath("--file", *file, specOutput); err != nil {
			return err
		}
	}
	spec, err := opts.opener(ctx, app).Spec(ctx, opts.ref(name))
	if err != nil {
		return err
	}
	body, err := spec.YAML()
	if err != nil {
		return err
	}
	warnOfUntriedSpec(ctx, app, spec)
	result := specResult{Spec: spec, YAML: string(body)}
	if file == nil {
		app.show(result, func(out *ui.Printer) { _, _ = out.Write(body) }) // The printer keeps the error.
		return nil
	}
	result.File = *file
	if err := atomicfile.Write(result.File, 0o600, body); err != nil {
		return failure.New("cannot write %s: %w", result.File, err).Next("Check the directory's permissions and free space.")
	}
	app.show(result, func(out *ui.Printer) {
		out.Paragraph("Wrote %s: the cluster spec and %s from %s.", result.File, text.Count(len(spec.InstanceGroups), "instance group"), spec.Source)
	})
	return nil
}

// warnOfUntriedSpec keeps a set that was taken in the middle of an upgrade from passing for the way back.
func warnOfUntriedSpec(ctx context.Context, app *app, spec *specs.Spec) {
	why, untried := map[manifest.SpecState]string{
		manifest.Edited:  "kops had not applied this spec",
		manifest.Applied: "not every master was running on this spec",
	}[spec.State]
	if !untried {
		return
	}
	instead := ""
	if cluster, err := app.view(ctx); err == nil {
		if set, _, _ := specs.LastRunning(ctx, cluster, func(*manifest.Manifest) bool { return false }); set != nil {
			instead = "; the newest set with a spec that the masters ran on is " + set.ID
		}
	}
	app.warn(readStep, "when set %s was taken, %s%s", spec.Source, why, instead)
}

// runDiffSpecs compares the specs of two sources, or of one and the kops state store.
func runDiffSpecs(ctx context.Context, app *app, opts sourceOptions, names []string) error {
	opener := opts.opener(ctx, app)
	var sides []*specs.Spec
	for _, ref := range opts.diffRefs(append(slices.Clone(names), source.Now)[:2]) {
		spec, err := opener.Spec(ctx, ref)
		if err != nil {
			return err
		}
		sides = append(sides, spec)
	}
	difference, err := specs.Compare(sides[0], sides[1])
	if err != nil {
		return err
	}
	warnOfUntriedSpec(ctx, app, sides[0])
	app.show(difference, func(out *ui.Printer) { printSpecDiff(out, difference) })
	return nil
}

func printSpecDiff(out *ui.Printer, d *specs.Difference) {
	out.Heading("From %s to %s", d.From, d.To)
	for _, change := range d.Changes {
		out.Line("%-8s %s %s", change.Change, change.Kind, change.Name)
		printFieldChanges(out, change.Fields)
	}
	if d.Kops != nil {
		out.Line("%-8s kops version: %s -> %s", inspect.Changed, d.Kops.Before, d.Kops.After)
	}
	switch {
	case len(d.Changes) > 0:
	case d.GroupsCompared:
		out.Line("The cluster spec and the instance groups are the same.")
	default:
		out.Line("The cluster spec is the same.")
	}
}
