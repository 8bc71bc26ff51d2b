package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
)

type generateAlertsOptions struct {
	maxAge                      time.Duration
	allClusters, prometheusRule bool
	namespace                   string
	labels                      []string
}

func newGenerateAlertsCommand(app *app) *cobra.Command {
	var opts generateAlertsOptions
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "Write Prometheus rules that fire when backups stop",
		Long: `Write Prometheus rules for the metrics of --metrics-file and --pushgateway.

They fire when the last successful snapshot is older than --max-age, when none
is on record, when a run failed, and when a check fails.

The Prometheus Operator ignores a PrometheusRule that its ruleSelector does not
match. "kubectl get prometheus -A -o yaml" shows the labels that it wants.`,
		Example: `  lifeboat generate alerts > lifeboat-rules.yaml
  lifeboat generate alerts --all-clusters --max-age 26h
  lifeboat generate alerts --prometheus-rule -n monitoring \
    --label release=kube-prometheus-stack | kubectl apply -f -`,
		RunE: func(*cobra.Command, []string) error {
			name, err := app.nameUnless(opts.allClusters)
			if err != nil {
				return err
			}
			file, err := opts.file(name)
			if err == nil {
				app.showFiles(file)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.Var(durationValue(&opts.maxAge, 3*time.Hour), "max-age", "how old the last successful snapshot may be")
	flags.BoolVar(&opts.allClusters, "all-clusters", false, "cover every cluster that reports metrics")
	flags.BoolVar(&opts.prometheusRule, "prometheus-rule", false, "write a PrometheusRule, for the Prometheus Operator")
	flags.StringVarP(&opts.namespace, "namespace", "n", "", "the PrometheusRule's `NAMESPACE` (else kubectl's)")
	flags.StringSliceVar(&opts.labels, "label", nil, "a label of the PrometheusRule, as `KEY=VALUE`; may be repeated")
	return cmd
}

func (o generateAlertsOptions) file(cluster string) (generate.File, error) {
	selection := generate.Selection{Namespace: strings.TrimSpace(o.namespace), Labels: map[string]string{}}
	for _, label := range o.labels {
		key, value, found := strings.Cut(label, "=")
		if !found {
			return generate.File{}, failure.Usage("the label %q has no value", label).Next("Write --label as KEY=VALUE.")
		}
		selection.Labels[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	switch {
	case o.prometheusRule:
		return generate.PrometheusRule(cluster, o.maxAge, selection)
	case selection.Namespace != "" || len(selection.Labels) > 0:
		return generate.File{}, failure.Usage("a file of rules has no namespace and no labels").Next("Add --prometheus-rule.")
	}
	return generate.Alerts(cluster, o.maxAge)
}
