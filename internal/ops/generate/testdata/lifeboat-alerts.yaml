# Prometheus rules for lifeboat. Add this file to rule_files.
# A Pushgateway must be scraped with honor_labels: true.
groups:
  - name: lifeboat-alerts
    rules:
      - alert: LifeboatBackupStale
        expr: |-
          time() - max by (cluster) (lifeboat_last_success_timestamp_seconds{command="snapshot"}) > 93600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The etcd backup of {{ $labels.cluster }} last succeeded {{ $value | humanizeDuration }} ago."
          description: "Read the backup job's log, and run `lifeboat check --name {{ $labels.cluster }}`. The job also fails after most of etcd's data was deleted, until you restore or accept that."
      - alert: LifeboatBackupAbsent
        expr: |-
          (max by (cluster) (lifeboat_last_run_timestamp_seconds{command="snapshot"}) unless on (cluster) lifeboat_last_success_timestamp_seconds{command="snapshot"}) or absent(lifeboat_last_success_timestamp_seconds{command="snapshot"})
        for: 1d2h
        labels:
          severity: critical
        annotations:
          summary: "No successful etcd backup is on record{{ with $labels.cluster }} for {{ . }}{{ end }}."
          description: "The backup job has never succeeded, or its metrics do not reach Prometheus."
      - alert: LifeboatRunFailed
        expr: |-
          lifeboat_last_run_success == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The last lifeboat {{ $labels.command }} of {{ $labels.cluster }}{{ with $labels.region }} in {{ . }}{{ end }} failed."
          description: "The job's log ends with the cause and the next step."
      - alert: LifeboatCheckFailing
        expr: |-
          lifeboat_check_failed == 1 and ignoring (check) lifeboat_checks_failed > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Check {{ $labels.check }} fails in lifeboat {{ $labels.command }} of {{ $labels.cluster }}{{ with $labels.region }} in {{ . }}{{ end }}."
          description: "A restore may not work today. Run `lifeboat doctor --name {{ $labels.cluster }}`."
