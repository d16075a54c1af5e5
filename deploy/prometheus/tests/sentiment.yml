# Each series increases at one rate for 12 hours, then at another for 8.
rule_files: [../alerts.yml]
evaluation_interval: 10m
tests:
  - name: A surge fires in its own domain, and a domain that is always negative does not
    interval: 10m
    input_series:
      - series: 'reviewpulse_reviews_total{job="reviewpulse", domain="library", label="negative"}'
        values: 0+10x72 780+60x48
      - series: 'reviewpulse_reviews_total{job="reviewpulse", domain="library", label="positive"}'
        values: 0+90x72 6520+40x48
      - series: 'reviewpulse_reviews_total{job="shadow", domain="library", label="positive"}'
        values: 0+900x72 65700+900x48
      - series: 'reviewpulse_reviews_total{job="reviewpulse", domain="movie", label="negative"}'
        values: 0+70x72 5110+70x48
      - series: 'reviewpulse_reviews_total{job="reviewpulse", domain="movie", label="positive"}'
        values: 0+30x72 2190+30x48
    alert_rule_test:
      - {eval_time: 12h, alertname: ReviewPulseNegativeSurge, exp_alerts: []}
      - eval_time: 13h
        alertname: ReviewPulseNegativeSurge
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: info, domain: library}
            exp_annotations:
              summary: Far more library reviews are negative than usual.
              runbook: docs/alerts.md#reviewpulsenegativesurge

  - name: A small sample of negative reviews does not fire
    interval: 10m
    input_series:
      - series: 'reviewpulse_reviews_total{job="reviewpulse", domain="library", label="negative"}'
        values: 0+0x72 4+4x48
      - series: 'reviewpulse_reviews_total{job="reviewpulse", domain="library", label="positive"}'
        values: 0+5x72 361+1x48
    alert_rule_test:
      - {eval_time: 13h, alertname: ReviewPulseNegativeSurge, exp_alerts: []}

  - name: Each drift signal fires
    interval: 10m
    input_series:
      - series: 'reviewpulse_confidence_sum{job="reviewpulse", domain="movie", language="en"}'
        values: 0+80x72 5820+60x48
      - series: 'reviewpulse_confidence_count{job="reviewpulse", domain="movie", language="en"}'
        values: 0+100x72 7300+100x48
      - series: 'reviewpulse_unknown_words_total{job="reviewpulse", domain="movie", language="en"}'
        values: 0+40x72 3280+400x48
      - series: 'reviewpulse_words_total{job="reviewpulse", domain="movie", language="en"}'
        values: 0+2000x72 146000+2000x48
      - series: 'reviewpulse_method_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="same"}'
        values: 0+90x72 6540+60x48
      - series: 'reviewpulse_method_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="opposite"}'
        values: 0+10x72 760+40x48
      - series: 'reviewpulse_rating_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="same"}'
        values: 0+90x72 6540+60x48
      - series: 'reviewpulse_rating_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="opposite"}'
        values: 0+10x72 760+40x48
    alert_rule_test:
      - {eval_time: 12h, alertname: ReviewPulseModelDrift, exp_alerts: []}
      - eval_time: 18h
        alertname: ReviewPulseModelDrift
        exp_alerts:
          - exp_labels: {job: reviewpulse, severity: warning, domain: movie, language: en, signal: confidence}
            exp_annotations:
              summary: Confidence has fallen in movie reviews (en).
              runbook: docs/alerts.md#reviewpulsemodeldrift
          - exp_labels: {job: reviewpulse, severity: warning, domain: movie, language: en, signal: unknown_words}
            exp_annotations:
              summary: Unknown words have risen in movie reviews (en).
              runbook: docs/alerts.md#reviewpulsemodeldrift
          - exp_labels: {job: reviewpulse, severity: warning, domain: movie, language: en, signal: method_agreement}
            exp_annotations:
              summary: The two methods agree less in movie reviews (en).
              runbook: docs/alerts.md#reviewpulsemodeldrift
          - exp_labels: {job: reviewpulse, severity: warning, domain: movie, language: en, signal: rating_agreement}
            exp_annotations:
              summary: Labels fit the ratings less in movie reviews (en).
              runbook: docs/alerts.md#reviewpulsemodeldrift

  - name: Stable signals do not fire
    interval: 10m
    input_series:
      - series: 'reviewpulse_confidence_sum{job="reviewpulse", domain="movie", language="en"}'
        values: 0+80x72 5840+80x48
      - series: 'reviewpulse_confidence_count{job="reviewpulse", domain="movie", language="en"}'
        values: 0+100x72 7300+100x48
      - series: 'reviewpulse_unknown_words_total{job="reviewpulse", domain="movie", language="en"}'
        values: 0+40x72 2920+40x48
      - series: 'reviewpulse_words_total{job="reviewpulse", domain="movie", language="en"}'
        values: 0+2000x72 146000+2000x48
      - series: 'reviewpulse_method_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="same"}'
        values: 0+90x72 6570+90x48
      - series: 'reviewpulse_method_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="opposite"}'
        values: 0+10x72 730+10x48
      - series: 'reviewpulse_rating_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="same"}'
        values: 0+90x72 6570+90x48
      - series: 'reviewpulse_rating_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="opposite"}'
        values: 0+10x72 730+10x48
    alert_rule_test:
      - {eval_time: 18h, alertname: ReviewPulseModelDrift, exp_alerts: []}

  - name: The same drift in a small sample does not fire
    interval: 10m
    input_series:
      - series: 'reviewpulse_confidence_sum{job="reviewpulse", domain="movie", language="en"}'
        values: 0+1.6x72 116.4+1.2x48
      - series: 'reviewpulse_confidence_count{job="reviewpulse", domain="movie", language="en"}'
        values: 0+2x72 146+2x48
      - series: 'reviewpulse_unknown_words_total{job="reviewpulse", domain="movie", language="en"}'
        values: 0+0.8x72 65.6+8x48
      - series: 'reviewpulse_words_total{job="reviewpulse", domain="movie", language="en"}'
        values: 0+40x72 2920+40x48
      - series: 'reviewpulse_method_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="same"}'
        values: 0+1.8x72 130.8+1.2x48
      - series: 'reviewpulse_method_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="opposite"}'
        values: 0+0.2x72 15.2+0.8x48
      - series: 'reviewpulse_rating_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="same"}'
        values: 0+1.8x72 130.8+1.2x48
      - series: 'reviewpulse_rating_agreement_total{job="reviewpulse", domain="movie", language="en", outcome="opposite"}'
        values: 0+0.2x72 15.2+0.8x48
    alert_rule_test:
      - {eval_time: 18h, alertname: ReviewPulseModelDrift, exp_alerts: []}
