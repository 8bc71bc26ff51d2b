package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/inspect"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

const getStep = "get"

type getOptions struct {
	objectOptions
	inspect.Options
}

func newGetCommand(app *app) *cobra.Command {
	var opts getOptions
	cmd := &cobra.Command{
		Use:   "get SET KIND [NAME...]",
		Short: "Print objects from a set as manifests that can be applied",
		Long: `Print Kubernetes objects from a set as manifests, without the fields that the
server sets, in an order that kubectl apply accepts. The output is YAML unless
you pass -o json or -o table.

Kinds and namespaces are as in kubectl get. The kind "all" is the Namespace and
everything in it that is worth applying again: not what a controller owns, and
not finished Jobs. Secrets need --show-secrets.

` + sourceHelp,
		Example: `  lifeboat get latest configmap settings -n shop
  lifeboat get latest all -n shop -o yaml --show-secrets | kubectl apply -f -`,
		Args:              arguments("SET", "KIND", "[NAME...]"),
		ValidArgsFunction: app.completeSets(1),
		Annotations:       map[string]string{moreOutputs: "yaml"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if app.output == outputTable && cmd.Flag("output").Changed {
				return runLs(cmd.Context(), app, opts.objectOptions, args[0], args[1:])
			}
			return runGet(cmd.Context(), app, opts, args[0], args[1:])
		},
	}
	opts.register(cmd)
	addShowSecretsFlag(cmd, &opts.ShowSecrets)
	cmd.Flags().BoolVar(&opts.Raw, "raw", false, "print objects as they are stored, with status and owned objects")
	return cmd
}

func addShowSecretsFlag(cmd *cobra.Command, show *bool) {
	cmd.Flags().BoolVar(show, "show-secrets", false, "print the values of Secrets")
}

// manifestList is a Kubernetes List.
type manifestList struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Items      []json.RawMessage `json:"items"`
}

func runGet(ctx context.Context, app *app, opts getOptions, set string, words []string) error {
	q, err := opts.query(words, defaultNamespace)
	if err != nil {
		return err
	}
	in, err := openObjects(ctx, app.opener(ctx), opts.ref(set), opts.etcdName())
	if err != nil {
		return err
	}
	defer in.Close()
	found, err := in.Get(ctx, q, opts.Options)
	if err != nil {
		return err
	}
	if len(found.Objects) == 0 && len(found.Unreadable) > 0 {
		return failure.New("%s", describeUnreadable(found.Unreadable)).
			Next("Only a kube-apiserver with the cluster's configuration can read that: give one the file from `lifeboat export SET --file FILE`.")
	}
	if q.Single() && len(found.Objects) == 1 {
		app.show(found.Objects[0], func(out *ui.Printer) { err = printYAML(out, found.Objects) })
	} else {
		app.show(manifestList{"v1", "List", found.Objects}, func(out *ui.Printer) { err = printYAML(out, found.Objects) })
	}
	warnOfGaps(app, found)
	if err == nil && len(found.Objects)+len(found.Withheld)+len(found.Skipped) == 0 {
		err = in.explainNothing(ctx, app, opts.objectOptions, q)
	}
	return err
}

func printYAML(out *ui.Printer, manifests []json.RawMessage) error {
	separator := ""
	for _, manifest := range manifests {
		text, err := yaml.JSONToYAML(manifest)
		if err != nil {
			return fmt.Errorf("write a manifest as YAML: %w", err)
		}
		fmt.Fprintf(out, "%s%s", separator, text)
		separator = "---\n"
	}
	return nil
}

// warnOfGaps says on stderr what applying the manifests would not bring back.
func warnOfGaps(app *app, found *inspect.Manifests) {
	for _, reason := range slices.Sorted(maps.Keys(found.Skipped)) {
		app.say(getStep, "left out %s %s", text.Count(found.Skipped[reason], "object"), reason)
	}
	if len(found.Unreadable) > 0 {
		app.warn(getStep, "left out: %s", describeUnreadable(found.Unreadable))
	}
	if len(found.Withheld) > 0 {
		app.warn(getStep, "left out %s; pass --show-secrets to include the values", describeRefs(found.Withheld))
	}
	if len(found.Redacted) > 0 {
		app.warn(getStep, "redacted %s, which kubectl apply will refuse; pass --show-secrets to include the values", describeRefs(found.Redacted))
	}
	if len(found.Claims) > 0 {
		app.warn(getStep, "%s will stay pending unless the PersistentVolume in spec.volumeName still exists and its claimRef has no uid", describeRefs(found.Claims))
	}
}

func describeUnreadable(items []inspect.Item) string {
	byReason := map[string][]inspect.Ref{}
	for _, item := range items {
		byReason[item.Unreadable] = append(byReason[item.Unreadable], item.Ref)
	}
	var clauses []string
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		clauses = append(clauses, describeRefs(byReason[reason])+": "+reason)
	}
	return strings.Join(clauses, "; ")
}

// describeRefs names the first few objects.
func describeRefs(refs []inspect.Ref) string {
	const most = 3
	var names []string
	for _, ref := range refs[:min(len(refs), most)] {
		names = append(names, ui.Escape(ref.Kind+" "+refName(ref)))
	}
	if len(refs) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(refs)-most)
	}
	return strings.Join(names, ", ")
}
