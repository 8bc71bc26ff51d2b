# Prometheus rules for lifeboat. Add this file to rule_files.
# A Pushgateway must be scraped with honor_labels: true.
{% . -%}
