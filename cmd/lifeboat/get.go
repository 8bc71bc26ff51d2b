package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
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
server sets, in the API versions that today's Kubernetes serves, and in an order
that kubectl apply accepts. The output is YAML unless you pass -o json or -o
table. A warning names each object that will not apply.

Kinds and namespaces are as in kubectl get. The kind "all" is the Namespace,
everything in it that is worth applying again, and the definitions, classes and
cluster roles that it needs. Secrets need --show-secrets.

To bring back what was deleted, use "lifeboat undelete".

` + sourceHelp,
		Example: `  lifeboat get latest configmap settings -n shop
  lifeboat get latest all -n shop --show-secrets | kubectl create -f -`,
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
	in, err := opts.open(ctx, app, opts.opener(ctx, app), opts.ref(set))
	if err != nil {
		return err
	}
	defer in.Close()
	found, err := printManifests(ctx, app, in, q, opts.Options)
	if err != nil {
		if found != nil && found.Printed > 0 {
			warnOfGaps(app, found)
		}
		return err
	}
	if !found.Selected() {
		if err := in.requireNamespace(ctx, q); err != nil {
			return err
		}
	}
	if found.Printed == 0 {
		app.show(manifestList{APIVersion: "v1", Kind: "List"}, func(*ui.Printer) {})
	}
	warnOfGaps(app, found)
	if !found.Selected() {
		return in.explainNothing(ctx, app, opts.objectOptions, q)
	}
	return nil
}

func printManifests(ctx context.Context, app *app, in *objects, q inspect.Query, options inspect.Options) (*inspect.Summary, error) {
	get := func(emit func(json.RawMessage) error) (*inspect.Summary, error) {
		found, err := in.Get(ctx, q, options, emit)
		if err != nil {
			return nil, err
		}
		return found, unreadableError(app, found)
	}
	asJSON := app.output == outputJSON
	if asJSON && q.Single() {
		return get(func(manifest json.RawMessage) error {
			app.show(manifest, nil)
			return nil
		})
	}
	app.clearProgress()
	stream := app.stdout.YAMLStream()
	if asJSON {
		var err error
		if stream, err = app.stdout.JSONStream(emptyList); err != nil {
			return nil, err
		}
	}
	found, err := get(stream.Write)
	stream.Close(problemOf(ctx, err))
	app.streamed = stream.Started()
	return found, err
}

// unreadableError is nil unless an object that was asked for could not be printed.
func unreadableError(app *app, found *inspect.Summary) error {
	if len(found.Unreadable) == 0 {
		return nil
	}
	err := failure.New("left out %s", strings.Join(app.describeGroups(found.Unreadable), "; "))
	const lastResort = "kube-apiserver with the cluster's configuration, on the file from `lifeboat export SET --file FILE`."
	if found.Encrypted {
		return err.Next("%s With a KMS provider, run a %s", inspect.EncryptionHint, lastResort)
	}
	return err.Next("Try an earlier set, or run a %s", lastResort)
}

// emptyList is the Kubernetes List that the manifests go into.
var emptyList = json.RawMessage(`{"apiVersion": "v1", "kind": "List", "items": []}`)
