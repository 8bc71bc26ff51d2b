# For promtool test rules. The clock starts at 0, and --max-age is 3h.
rule_files: [all.yaml]
tests:
  - name: one cluster is fine, one stopped, and one never succeeded
    interval: 1m
    input_series:
      - series: lifeboat_last_success_timestamp_seconds{cluster="fine", command="snapshot"}
        values: 0+60x300
      - series: lifeboat_last_run_timestamp_seconds{cluster="fine", command="snapshot"}
        values: 0+60x300
      - series: lifeboat_last_success_timestamp_seconds{cluster="stopped", command="snapshot"}
        values: 0+0x300
      - series: lifeboat_last_run_timestamp_seconds{cluster="never", command="snapshot"}
        values: 0+60x300
    promql_expr_test:
      - eval_time: 4h
        expr: count by (alertname, alertstate, cluster) (ALERTS)
        exp_samples:
          - {value: 1, labels: '{alertname="LifeboatBackupStale", alertstate="firing", cluster="stopped"}'}
          - {value: 1, labels: '{alertname="LifeboatBackupAbsent", alertstate="firing", cluster="never"}'}

  - name: nothing reports
    alert_rule_test:
      - eval_time: 4h
        alertname: LifeboatBackupAbsent
        exp_alerts:
          - exp_labels: {command: snapshot, severity: critical}
            exp_annotations:
              summary: No successful etcd backup is on record.
              description: The backup job has never succeeded, or its metrics do not reach Prometheus.
