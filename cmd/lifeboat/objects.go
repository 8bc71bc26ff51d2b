package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/inspect"
	"github.com/lifeboat/lifeboat/internal/ops/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

const defaultNamespace = "default"

// objectOptions are the flags of the commands that select Kubernetes objects.
type objectOptions struct {
	sourceOptions
	namespace     string
	allNamespaces bool
}

func (o *objectOptions) register(cmd *cobra.Command) {
	o.sourceOptions.register(cmd)
	cmd.Flags().VarP(parsedValue[string]{&o.namespace, "NAMESPACE", parseNamespace, strings.TrimSpace}, "namespace", "n", "look only in this namespace")
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "look in all namespaces")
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
	source.Data
	*inspect.Cluster
}

func openObjects(ctx context.Context, opener source.Opener, ref source.Ref, etcd string) (*objects, error) {
	s, err := opener.Open(ctx, ref, etcd)
	if err != nil {
		return nil, err
	}
	cluster, err := inspect.Open(ctx, s)
	if err != nil {
		s.Close()
		return nil, err
	}
	return &objects{s, cluster}, nil
}

// explainNothing says where else to look when a query selected nothing.
func (o *objects) explainNothing(ctx context.Context, app *app, opts objectOptions, q inspect.Query) error {
	totals, err := o.Totals(ctx, q.Everywhere())
	switch {
	case err != nil:
		return err
	case len(totals) > 0:
		app.warn(readStep, "nothing found in namespace %q, but there is in others: pass -n or -A, or try an earlier set", cmp.Or(opts.namespace, defaultNamespace))
	case q.Names("events") && opts.etcdName() == "main":
		app.warn(readStep, "nothing found; kops keeps events in an etcd of their own: pass --etcd events")
	default:
		app.warn(readStep, "nothing found")
	}
	return nil
}

// refName returns an object's name with its namespace, if it has one.
func refName(ref inspect.Ref) string {
	if ref.Namespace == "" {
		return ref.Name
	}
	return ref.Namespace + "/" + ref.Name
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
