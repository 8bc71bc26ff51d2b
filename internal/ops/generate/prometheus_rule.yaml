# Prometheus rules for lifeboat. A Pushgateway must be scraped with honorLabels: true.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {% .Name %}
{%- with .Namespace %}
  namespace: {% quote . %}
{%- end %}
{%- with .Labels %}
  labels:
{%- range $key, $value := . %}
    {% quote $key %}: {% quote $value %}
{%- end %}
{%- end %}
spec:
  {% .Spec %}
