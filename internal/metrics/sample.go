package metrics

import (
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// sample is the value of one series.
type sample struct {
	name   string
	labels map[string]string
	value  float64
}

func gauge(name string, value float64) sample { return sample{name, map[string]string{}, value} }

// labelled returns a sample of a metric that has a label of its own.
func labelled(name, label string, value float64) sample {
	metric, _ := describe(name)
	return sample{name, map[string]string{metric.Label: text(label)}, value}
}

// text returns value as Prometheus accepts it in a label.
func text(value string) string { return strings.ToValidUTF8(value, "\uFFFD") }

// collection offers samples to a registry, which sorts and checks them.
type collection []sample

// Describe sends nothing: a file may hold metrics that Table does not know.
func (collection) Describe(chan<- *prometheus.Desc) {}

// Collect sends every sample.
func (c collection) Collect(out chan<- prometheus.Metric) {
	for _, s := range c {
		kind, help := prometheus.UntypedValue, "Kept from the file that lifeboat found."
		if metric, known := describe(s.name); known {
			kind, help = prometheus.GaugeValue, metric.Help
		}
		desc := prometheus.NewDesc(s.name, help, nil, s.labels)
		metric, err := prometheus.NewConstMetric(desc, kind, s.value)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
}

func (c collection) families() ([]*dto.MetricFamily, error) {
	registry := prometheus.NewRegistry()
	if err := registry.Register(c); err != nil {
		return nil, err
	}
	return registry.Gather()
}

// series returns what tells the sample's series from every other.
func (s sample) series() string {
	parts := []string{s.name}
	for _, label := range slices.Sorted(maps.Keys(s.labels)) {
		parts = append(parts, label, s.labels[label])
	}
	return strings.Join(parts, "\xff")
}
