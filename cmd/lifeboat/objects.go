package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

const defaultNamespace = "default"

// objectOptions are the flags of the commands that select Kubernetes objects.
type objectOptions struct {
	sourceOptions
	namespace     string
	allNamespaces bool
	keys          *encryption.Keys
	// keysFile is the name of the file that keys came from.
	keysFile string
}

func (o *objectOptions) register(cmd *cobra.Command) {
	o.sourceOptions.register(cmd)
	o.registerSelection(cmd)
}

// registerSelection adds the flags that do not concern the source.
func (o *objectOptions) registerSelection(cmd *cobra.Command) {
	cmd.Flags().VarP(parsedValue[string]{&o.namespace, "NAMESPACE", parseNamespace, strings.TrimSpace}, "namespace", "n",
		"look only in this namespace")
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "look in all namespaces")
	o.registerEncryption(cmd)
}

func (o *objectOptions) registerEncryption(cmd *cobra.Command) {
	load := func(path string) (*encryption.Keys, error) {
		o.keysFile = strings.TrimSpace(path)
		return encryption.Load(o.keysFile)
	}
	cmd.Flags().Var(parsedValue[*encryption.Keys]{&o.keys, "FILE", load, func(*encryption.Keys) string { return "" }},
		"encryption-config", "kube-apiserver's EncryptionConfiguration, to read what is encrypted at rest (not with KMS)")
}

// parseNamespace keeps an unset shell variable from selecting another namespace.
func parseNamespace(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", failure.Usage("the namespace is empty").Next("Name one, or pass -A for all of them.")
	}
	return text, nil
}

// query reads kinds and names. With neither -n nor -A it looks in fallback, where "" is everywhere.
func (o objectOptions) query(words []string, fallback string) (inspect.Query, error) {
	if o.allNamespaces {
		return inspect.ParseQuery(words, "")
	}
	return inspect.ParseQuery(words, cmp.Or(o.namespace, fallback))
}

// objects is an open source and the objects in it.
type objects struct {
	reader.Data
	*inspect.Cluster
}

// title returns the name of the data, and its revision if a moment was asked for.
func (o *objects) title() string {
	if o.Moment == nil {
		return o.Name
	}
	return fmt.Sprintf("%s at revision %d", o.Name, o.Moment.Revision)
}

func (o objectOptions) open(ctx context.Context, app *app, opener reader.Opener, ref source.Source) (*objects, error) {
	data, err := opener.Open(ctx, ref, o.etcdName())
	if err != nil {
		return nil, err
	}
	cluster, err := inspect.Open(ctx, data, inspect.WithKeys(data.EncryptionKeys(o.keys)))
	if err != nil {
		data.Close()
		return nil, err
	}
	if cluster.Prefix != registry.Prefix {
		app.warn(readStep, "%s keeps its objects under %q; keys with another prefix are not read", data.Name, cluster.Prefix)
	}
	return &objects{data, cluster}, nil
}

// requireNamespace fails if the query is for a namespace that the source does not have.
// Only etcd main has Namespaces, so in the others this cannot be told.
func (o *objects) requireNamespace(ctx context.Context, q inspect.Query) error {
	hasAny, err := o.HasNamespace(ctx, "")
	if err != nil || !hasAny {
		return err
	}
	present, err := o.HasNamespace(ctx, q.Namespace())
	if err != nil || present {
		return err
	}
	return failure.New("there is no namespace %q in %s", q.Namespace(), o.Name).
		Next("`lifeboat ls SET namespaces` lists them. If it was deleted, use `lifeboat undelete`, or an earlier --at or set.")
}

// explainNothing says where else to look when a query selected nothing.
func (o *objects) explainNothing(ctx context.Context, app *app, opts objectOptions, q inspect.Query) error {
	totals, err := o.Totals(ctx, q.Everywhere())
	switch absent := o.requireNamespace(ctx, q); {
	case err != nil:
		return err
	case absent != nil:
		app.warn(readStep, "nothing found: %v", absent)
	case len(totals) > 0:
		app.warn(readStep, "nothing found in namespace %q, but there is in others: pass -n or -A, or try an earlier set",
			cmp.Or(opts.namespace, defaultNamespace))
	case q.Names("events") && opts.etcdName() == "main":
		app.warn(readStep, "nothing found; kops keeps events in an etcd of their own: pass --etcd events")
	default:
		app.warn(readStep, "nothing found")
	}
	return nil
}

func printItems(out *ui.Printer, items []inspect.Item) {
	table := ui.NewTable("KIND", "NAMESPACE", "NAME", "CREATED")
	for _, item := range items {
		table.Row(item.Kind, item.Namespace, item.Name, cmp.Or(item.Unreadable, text.Time(item.Created)))
	}
	if len(items) > 0 {
		out.Table(table)
	}
}
