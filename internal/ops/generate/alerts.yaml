groups:
  - name: {% .Name %}
    rules:
      - alert: LifeboatBackupStale
        expr: |-
          {% .Stale %}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The etcd backup of {{ $labels.cluster }} last succeeded {{ $value | humanizeDuration }} ago."
          description: "Read the backup job's log, and run `lifeboat check --name {{ $labels.cluster }}`. The job also fails after most of etcd's data was deleted, until you restore or accept that."
      - alert: LifeboatBackupAbsent
        expr: |-
          {% .Absent %}
        for: {% .MaxAge %}
        labels:
          severity: critical
        annotations:
          summary: "No successful etcd backup is on record{{ with $labels.cluster }} for {{ . }}{{ end }}."
          description: "The backup job has never succeeded, or its metrics do not reach Prometheus."
      - alert: LifeboatRunFailed
        expr: |-
          {% .Failed %}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The last lifeboat {{ $labels.command }} of {{ $labels.cluster }}{{ with $labels.region }} in {{ . }}{{ end }} failed."
          description: "The job's log ends with the cause and the next step."
      - alert: LifeboatCheckFailing
        expr: |-
          {% .Failing %}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Check {{ $labels.check }} fails in lifeboat {{ $labels.command }} of {{ $labels.cluster }}{{ with $labels.region }} in {{ . }}{{ end }}."
          description: "A restore may not work today. Run `lifeboat doctor --name {{ $labels.cluster }}`."
