package generate_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
)

func TestPrometheusRuleHoldsTheRulesOfTheFile(t *testing.T) {
	selection := generate.Selection{Namespace: "123", Labels: map[string]string{"example.com/on": "true", "no": ""}}
	var rules, got any
	must(0, yaml.Unmarshal([]byte(must(generate.Alerts("prod.example.com", time.Hour)).Content), &rules))
	must(0, yaml.Unmarshal([]byte(must(generate.PrometheusRule("prod.example.com", time.Hour, selection)).Content), &got))
	want := map[string]any{
		"apiVersion": "monitoring.coreos.com/v1",
		"kind":       "PrometheusRule",
		"metadata": map[string]any{
			"name": "lifeboat-alerts-prod-example-com", "namespace": "123", "labels": map[string]any{"example.com/on": "true", "no": ""},
		},
		"spec": rules,
	}
	if diff := cmp.Diff(any(want), got); diff != "" {
		t.Error(diff)
	}
}
