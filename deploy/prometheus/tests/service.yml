rule_files: [../alerts.yml]
evaluation_interval: 1m
tests:
  - name: A shadow run does not mask an absent live service
    interval: 1m
    input_series:
      - series: 'reviewpulse_ready{job="reviewpulse"}'
        values: 1x5 stale
      - series: 'reviewpulse_ready{job="shadow"}'
        values: 1x20
    alert_rule_test:
      - {eval_time: 9m, alertname: ReviewPulseConsumerAbsent, exp_alerts: []}
      - eval_time: 12m
        alertname: ReviewPulseConsumerAbsent
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: critical}
            exp_annotations:
              summary: No worker is ready, so no review is being scored.
              runbook: docs/alerts.md#reviewpulseconsumerabsent

  - name: One paused worker fires, unless it resumes within 5 minutes
    interval: 1m
    input_series:
      - series: 'reviewpulse_registry_paused{job="reviewpulse", worker="0"}'
        values: 1x2 0x2 1x20
      - series: 'reviewpulse_registry_paused{job="reviewpulse", worker="1"}'
        values: 0x26
    alert_rule_test:
      - {eval_time: 8m, alertname: ReviewPulseRegistryDown, exp_alerts: []}
      - eval_time: 12m
        alertname: ReviewPulseRegistryDown
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: critical}
            exp_annotations:
              summary: A worker is paused until the Schema Registry answers.
              runbook: docs/alerts.md#reviewpulseregistrydown

  - name: Workers that cannot reach Kafka count as absent
    interval: 1m
    input_series:
      - series: 'reviewpulse_ready{job="reviewpulse"}'
        values: 0x20
    alert_rule_test:
      - eval_time: 6m
        alertname: ReviewPulseConsumerAbsent
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: critical}
            exp_annotations:
              summary: No worker is ready, so no review is being scored.
              runbook: docs/alerts.md#reviewpulseconsumerabsent

  - name: One ready worker prevents the alert
    interval: 1m
    input_series:
      - series: 'reviewpulse_ready{job="reviewpulse", worker="0"}'
        values: 0x20
      - series: 'reviewpulse_ready{job="reviewpulse", worker="1"}'
        values: 1x20
    alert_rule_test:
      - {eval_time: 20m, alertname: ReviewPulseConsumerAbsent, exp_alerts: []}

  - name: One hung worker fires though another polls
    interval: 1m
    input_series:
      - series: 'reviewpulse_last_poll_timestamp_seconds{job="reviewpulse", worker="0"}'
        values: 0+60x20
      - series: 'reviewpulse_last_poll_timestamp_seconds{job="reviewpulse", worker="1"}'
        values: 0x20
    alert_rule_test:
      - {eval_time: 5m, alertname: ReviewPulseConsumerStalled, exp_alerts: []}
      - eval_time: 10m
        alertname: ReviewPulseConsumerStalled
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: critical}
            exp_annotations:
              summary: A worker has stopped polling, or reviews wait and none is committed.
              runbook: docs/alerts.md#reviewpulseconsumerstalled

  - name: Lag without commits fires
    interval: 1m
    input_series:
      - series: 'reviewpulse_partition_lag{job="reviewpulse"}'
        values: 5x20
      - series: 'reviewpulse_inputs_total{job="reviewpulse"}'
        values: 9x20
      - series: 'reviewpulse_inputs_total{job="shadow"}'
        values: 0+9x20
    alert_rule_test:
      - eval_time: 10m
        alertname: ReviewPulseConsumerStalled
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: critical}
            exp_annotations:
              summary: A worker has stopped polling, or reviews wait and none is committed.
              runbook: docs/alerts.md#reviewpulseconsumerstalled

  - name: Commits that always fail fire
    interval: 1m
    input_series:
      - series: 'reviewpulse_transaction_aborts_total{job="reviewpulse"}'
        values: 0+2x20
      - series: 'reviewpulse_inputs_total{job="reviewpulse"}'
        values: 9x20
    alert_rule_test:
      - eval_time: 10m
        alertname: ReviewPulseConsumerStalled
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: critical}
            exp_annotations:
              summary: A worker has stopped polling, or reviews wait and none is committed.
              runbook: docs/alerts.md#reviewpulseconsumerstalled

  - name: An idle service has not stalled
    interval: 1m
    input_series:
      - series: 'reviewpulse_last_poll_timestamp_seconds{job="reviewpulse"}'
        values: 0+60x20
      - series: 'reviewpulse_partition_lag{job="reviewpulse"}'
        values: 0x20
      - series: 'reviewpulse_inputs_total{job="reviewpulse"}'
        values: 9x20
    alert_rule_test:
      - {eval_time: 20m, alertname: ReviewPulseConsumerStalled, exp_alerts: []}

  - name: Lag that grows is summed over workers
    interval: 1m
    input_series:
      - series: 'reviewpulse_partition_lag{job="reviewpulse", worker="0"}'
        values: 600+10x30
      - series: 'reviewpulse_partition_lag{job="reviewpulse", worker="1"}'
        values: 600+10x30
      - series: 'reviewpulse_partition_lag{job="shadow"}'
        values: 9000-100x30
    alert_rule_test:
      - {eval_time: 10m, alertname: ReviewPulseLagGrowing, exp_alerts: []}
      - eval_time: 20m
        alertname: ReviewPulseLagGrowing
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: warning}
            exp_annotations:
              summary: Reviews arrive faster than they are scored.
              runbook: docs/alerts.md#reviewpulselaggrowing

  - name: Neither a draining bulk import nor a small lag fires
    interval: 1m
    input_series:
      - series: 'reviewpulse_partition_lag{job="reviewpulse"}'
        values: 0x9 900000-1000x40
      - series: 'reviewpulse_partition_lag{job="shadow"}'
        values: 0+10x50
    alert_rule_test:
      - {eval_time: 20m, alertname: ReviewPulseLagGrowing, exp_alerts: []}
      - {eval_time: 26m, alertname: ReviewPulseLagGrowing, exp_alerts: []}
      - {eval_time: 50m, alertname: ReviewPulseLagGrowing, exp_alerts: []}

  - name: Expired offsets fire for an hour
    interval: 1m
    input_series:
      - series: 'reviewpulse_expired_offsets_total{job="reviewpulse"}'
        values: 0x70 3x80
    alert_rule_test:
      - {eval_time: 70m, alertname: ReviewPulseOffsetsExpired, exp_alerts: []}
      - eval_time: 72m
        alertname: ReviewPulseOffsetsExpired
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: critical}
            exp_annotations:
              summary: Kafka deleted reviews before they were scored.
              runbook: docs/alerts.md#reviewpulseoffsetsexpired
      - {eval_time: 140m, alertname: ReviewPulseOffsetsExpired, exp_alerts: []}

  - name: Expired offsets detected before the first scrape fire too
    interval: 1m
    input_series:
      - series: 'reviewpulse_expired_offsets_total{job="reviewpulse"}'
        values: _x10 40x80
    alert_rule_test:
      - eval_time: 12m
        alertname: ReviewPulseOffsetsExpired
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: critical}
            exp_annotations:
              summary: Kafka deleted reviews before they were scored.
              runbook: docs/alerts.md#reviewpulseoffsetsexpired
      - {eval_time: 80m, alertname: ReviewPulseOffsetsExpired, exp_alerts: []}

  - name: Dead letters are summed over reasons
    interval: 1m
    input_series:
      - series: 'reviewpulse_dead_letters_total{job="reviewpulse", reason="invalid_json"}'
        values: 0+5x30
      - series: 'reviewpulse_dead_letters_total{job="reviewpulse", reason="too_large"}'
        values: 0+5x30
      - series: 'reviewpulse_inputs_total{job="reviewpulse"}'
        values: 0+100x30
      - series: 'reviewpulse_inputs_total{job="shadow"}'
        values: 0+9000x30
    alert_rule_test:
      - eval_time: 20m
        alertname: ReviewPulseDeadLetterSpike
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: warning}
            exp_annotations:
              summary: 10% of the inputs cannot be scored.
              runbook: docs/alerts.md#reviewpulsedeadletterspike

  - name: Neither a small count nor a small ratio of dead letters fires
    interval: 1m
    input_series:
      - series: 'reviewpulse_dead_letters_total{job="reviewpulse"}'
        values: 0+1x30
      - series: 'reviewpulse_inputs_total{job="reviewpulse"}'
        values: 0+1x30
      - series: 'reviewpulse_dead_letters_total{job="shadow"}'
        values: 0+10x30
      - series: 'reviewpulse_inputs_total{job="shadow"}'
        values: 0+1000x30
    alert_rule_test:
      - {eval_time: 30m, alertname: ReviewPulseDeadLetterSpike, exp_alerts: []}
