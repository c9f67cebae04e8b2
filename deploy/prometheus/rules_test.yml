# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 30m
tests:
  # A healthy daemon is quiet, also with one replica down, a weekly schedule and no executor.
  - interval: 30m
    input_series:
      - {series: 'up{job="statvet", instance="a"}', values: 1+0x100}
      - {series: 'up{job="statvet", instance="b"}', values: 0+0x100}
      - {series: statvet_store_up, values: 1+0x100}
      - {series: statvet_config_last_reload_successful, values: 1+0x100}
      - {series: 'statvet_source_errors{source="prod"}', values: 0 1+0x2 0+0x96}
      - {series: 'statvet_sweep_started_timestamp_seconds{source="prod"}', values: 10+0x100}
      - {series: 'statvet_sweep_finished_timestamp_seconds{source="prod"}', values: 20+0x100}
      - {series: 'statvet_next_sweep_timestamp_seconds{source="prod"}', values: 604800+0x100}
      - {series: 'statvet_tables{source="prod", state="critical"}', values: 1+0x2 0+0x97}
      - {series: 'statvet_jobs_ended_total{source="prod", state="succeeded"}', values: 0+1x100}
      - {series: 'statvet_oldest_open_job_timestamp_seconds{source="prod", state="queued"}', values: 0+0x100}
      - {series: 'statvet_source_has_executor{source="prod"}', values: 0+0x100}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[50h])', eval_time: 50h, exp_samples: []}

  # Each fault raises its alert once, though two replicas report it.
  - interval: 30m
    input_series:
      - {series: 'up{job="statvet", instance="a"}', values: 0+0x100}
      - {series: statvet_store_up, values: 0+0x100}
      - {series: statvet_config_last_reload_successful, values: 0+0x100}
      - {series: 'statvet_source_errors{source="prod"}', values: 1+0x100}
      - {series: 'statvet_sweep_started_timestamp_seconds{source="first"}', values: 10+0x100}
      - {series: 'statvet_next_sweep_timestamp_seconds{source="late"}', values: 10+0x100}
      - {series: 'statvet_tables{source="prod", state="critical", instance="a"}', values: 3+0x100}
      - {series: 'statvet_tables{source="prod", state="critical", instance="b"}', values: 3+0x100}
      - {series: 'statvet_tables{source="prod", state="failed"}', values: 2+0x100}
      - {series: 'statvet_jobs_ended_total{source="prod", state="failed"}', values: 0+1x100}
      - {series: 'statvet_oldest_open_job_timestamp_seconds{source="prod", state="queued"}', values: 0+0x100}
      - {series: 'statvet_source_has_executor{source="prod"}', values: 1+0x100}
      - {series: 'statvet_exports_total{result="failed"}', values: 0+1x100}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50h
        exp_samples:
          - {labels: '{alertname="StatvetDown"}', value: 1}
          - {labels: '{alertname="StatvetStoreDown"}', value: 1}
          - {labels: '{alertname="StatvetSourceFailing"}', value: 1}
          - {labels: '{alertname="StatvetSweepStalled"}', value: 2}
          - {labels: '{alertname="StatvetCriticalTables"}', value: 1}
          - {labels: '{alertname="StatvetTablesUnaudited"}', value: 1}
          - {labels: '{alertname="StatvetJobsFailing"}', value: 1}
          - {labels: '{alertname="StatvetQueueStalled"}', value: 1}
          - {labels: '{alertname="StatvetReloadRefused"}', value: 1}
          - {labels: '{alertname="StatvetDeliveryFailing"}', value: 1}
    alert_rule_test:
      - eval_time: 3h
        alertname: StatvetCriticalTables
        exp_alerts:
          - exp_labels: {source: prod, severity: warning}
            exp_annotations: {summary: 3 tables of prod have statistics that can break a query.}
