# Each rule keeps `job`, so that a shadow run is evaluated separately from the live service.
groups:
  - name: reviewpulse-service
    rules:
      # The only rule with a fixed job: an absent series has no labels, and a shadow run is expected to stop.
      - alert: ReviewPulseConsumerAbsent
        expr: absent(reviewpulse_ready{job="reviewpulse"} == 1)
        for: 5m
        labels: {severity: critical, job: reviewpulse}
        annotations:
          summary: No worker is ready, so no review is being scored.
          runbook: docs/alerts.md#reviewpulseconsumerabsent

      # The second operand detects workers that repeatedly restart or fail to commit.
      - alert: ReviewPulseConsumerStalled
        expr: |
          max by (job) (time() - reviewpulse_last_poll_timestamp_seconds) > 120
          or (
            (
              sum by (job) (reviewpulse_partition_lag) > 0
              or sum by (job) (increase(reviewpulse_transaction_aborts_total[5m])) > 0
            )
            and sum by (job) (increase(reviewpulse_inputs_total[5m])) == 0
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker has stopped polling, or reviews wait and none is committed.
          runbook: docs/alerts.md#reviewpulseconsumerstalled

      - alert: ReviewPulseRegistryDown
        expr: max by (job) (reviewpulse_registry_paused) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker is paused until the Schema Registry answers.
          runbook: docs/alerts.md#reviewpulseregistrydown

      # `for` is longer than the `deriv` window, so one bulk import that then drains does not fire.
      - alert: ReviewPulseLagGrowing
        expr: |
          sum by (job) (reviewpulse_partition_lag) > 1000
          and deriv(sum by (job) (reviewpulse_partition_lag)[10m:1m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Reviews arrive faster than they are scored.
          runbook: docs/alerts.md#reviewpulselaggrowing

      # A worker detects the loss at startup, often before its first scrape, which `increase` alone misses.
      - alert: ReviewPulseOffsetsExpired
        expr: |
          sum by (job) (
            (reviewpulse_expired_offsets_total unless reviewpulse_expired_offsets_total offset 1h)
            or increase(reviewpulse_expired_offsets_total[1h])
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted reviews before they were scored.
          runbook: docs/alerts.md#reviewpulseoffsetsexpired

      - alert: ReviewPulseDeadLetterSpike
        expr: |
          (sum by (job) (increase(reviewpulse_dead_letters_total[15m])) >= 20)
            / sum by (job) (increase(reviewpulse_inputs_total[15m]))
          > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the inputs cannot be scored."
          runbook: docs/alerts.md#reviewpulsedeadletterspike

  # A recent ratio minus that of the previous week. The minimum on each denominator excludes small samples.
  - name: reviewpulse-sentiment
    interval: 2m
    rules:
      - alert: ReviewPulseNegativeSurge
        expr: |
          sum by (job, domain) (increase(reviewpulse_reviews_total{label="negative"}[1h]))
            / (sum by (job, domain) (increase(reviewpulse_reviews_total[1h])) >= 50)
          - sum by (job, domain) (increase(reviewpulse_reviews_total{label="negative"}[7d] offset 1h))
            / (sum by (job, domain) (increase(reviewpulse_reviews_total[7d] offset 1h)) >= 200)
          > 0.2
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "Far more {{ $labels.domain }} reviews are negative than usual."
          runbook: docs/alerts.md#reviewpulsenegativesurge

      - alert: ReviewPulseModelDrift
        expr: |
          sum by (job, domain, language) (increase(reviewpulse_confidence_sum[6h]))
            / (sum by (job, domain, language) (increase(reviewpulse_confidence_count[6h])) >= 200)
          - sum by (job, domain, language) (increase(reviewpulse_confidence_sum[7d] offset 6h))
            / (sum by (job, domain, language) (increase(reviewpulse_confidence_count[7d] offset 6h)) >= 1000)
          < -0.05
        for: 1h
        labels: {severity: warning, signal: confidence}
        annotations:
          summary: "Confidence has fallen in {{ $labels.domain }} reviews ({{ $labels.language }})."
          runbook: docs/alerts.md#reviewpulsemodeldrift

      - alert: ReviewPulseModelDrift
        expr: |
          sum by (job, domain, language) (increase(reviewpulse_unknown_words_total[6h]))
            / (sum by (job, domain, language) (increase(reviewpulse_words_total[6h])) >= 5000)
          - sum by (job, domain, language) (increase(reviewpulse_unknown_words_total[7d] offset 6h))
            / (sum by (job, domain, language) (increase(reviewpulse_words_total[7d] offset 6h)) >= 25000)
          > 0.05
        for: 1h
        labels: {severity: warning, signal: unknown_words}
        annotations:
          summary: "Unknown words have risen in {{ $labels.domain }} reviews ({{ $labels.language }})."
          runbook: docs/alerts.md#reviewpulsemodeldrift

      - alert: ReviewPulseModelDrift
        expr: |
          sum by (job, domain, language) (increase(reviewpulse_method_agreement_total{outcome="same"}[6h]))
            / (sum by (job, domain, language) (increase(reviewpulse_method_agreement_total[6h])) >= 200)
          - sum by (job, domain, language) (increase(reviewpulse_method_agreement_total{outcome="same"}[7d] offset 6h))
            / (sum by (job, domain, language) (increase(reviewpulse_method_agreement_total[7d] offset 6h)) >= 1000)
          < -0.1
        for: 1h
        labels: {severity: warning, signal: method_agreement}
        annotations:
          summary: "The two methods agree less in {{ $labels.domain }} reviews ({{ $labels.language }})."
          runbook: docs/alerts.md#reviewpulsemodeldrift

      - alert: ReviewPulseModelDrift
        expr: |
          sum by (job, domain, language) (increase(reviewpulse_rating_agreement_total{outcome="same"}[6h]))
            / (sum by (job, domain, language) (increase(reviewpulse_rating_agreement_total[6h])) >= 200)
          - sum by (job, domain, language) (increase(reviewpulse_rating_agreement_total{outcome="same"}[7d] offset 6h))
            / (sum by (job, domain, language) (increase(reviewpulse_rating_agreement_total[7d] offset 6h)) >= 1000)
          < -0.1
        for: 1h
        labels: {severity: warning, signal: rating_agreement}
        annotations:
          summary: "Labels fit the ratings less in {{ $labels.domain }} reviews ({{ $labels.language }})."
          runbook: docs/alerts.md#reviewpulsemodeldrift
