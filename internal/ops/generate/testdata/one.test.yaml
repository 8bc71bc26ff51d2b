# For promtool test rules. The clock starts at 0, and --max-age is 3h.
rule_files: [one.yaml]
tests:
  - name: the backups stop after an hour, and another cluster fails
    interval: 1m
    input_series:
      - series: lifeboat_last_success_timestamp_seconds{cluster="prod.example.com", command="snapshot"}
        values: 0+0x59 3600+0x300
      - series: lifeboat_last_success_timestamp_seconds{cluster="prod.example.com", command="check"}
        values: 0+60x360
      - series: lifeboat_last_run_success{cluster="other.example.com", command="snapshot"}
        values: 0+0x360
    promql_expr_test:
      - {eval_time: 4h, expr: ALERTS, exp_samples: []}
    alert_rule_test:
      - eval_time: 5h
        alertname: LifeboatBackupStale
        exp_alerts:
          - exp_labels: {cluster: prod.example.com, severity: critical}
            exp_annotations:
              summary: The etcd backup of prod.example.com last succeeded 4h 0m 0s ago.
              description: Read the backup job's log, and run `lifeboat check --name prod.example.com`. The job also fails after most of etcd's data was deleted, until you restore or accept that.

  - name: the metrics vanish
    interval: 1m
    input_series:
      - series: lifeboat_last_success_timestamp_seconds{cluster="prod.example.com", command="snapshot"}
        values: 0+0x30
    alert_rule_test:
      - {eval_time: 3h, alertname: LifeboatBackupAbsent, exp_alerts: []}
      - eval_time: 4h
        alertname: LifeboatBackupAbsent
        exp_alerts:
          - exp_labels: {cluster: prod.example.com, command: snapshot, severity: critical}
            exp_annotations:
              summary: No successful etcd backup is on record for prod.example.com.
              description: The backup job has never succeeded, or its metrics do not reach Prometheus.

  - name: a check fails, and the next run has no checks
    interval: 1m
    input_series:
      - series: lifeboat_last_run_success{cluster="prod.example.com", command="check"}
        values: 0+0x59 1+0x60
      - series: lifeboat_checks_failed{cluster="prod.example.com", command="check"}
        values: 1+0x59 0+0x60
      - series: lifeboat_check_failed{cluster="prod.example.com", command="check", check="launch"}
        values: 1+0x120
      - series: lifeboat_check_failed{cluster="prod.example.com", command="check", check="set"}
        values: 0+0x120
    alert_rule_test:
      - eval_time: 10m
        alertname: LifeboatRunFailed
        exp_alerts:
          - exp_labels: {cluster: prod.example.com, command: check, severity: warning}
            exp_annotations:
              summary: The last lifeboat check of prod.example.com failed.
              description: The job's log ends with the cause and the next step.
      - eval_time: 10m
        alertname: LifeboatCheckFailing
        exp_alerts:
          - exp_labels: {cluster: prod.example.com, command: check, check: launch, severity: warning}
            exp_annotations:
              summary: Check launch fails in lifeboat check of prod.example.com.
              description: A restore may not work today. Run `lifeboat doctor --name prod.example.com`.
      - {eval_time: 70m, alertname: LifeboatRunFailed, exp_alerts: []}
      - {eval_time: 70m, alertname: LifeboatCheckFailing, exp_alerts: []}
