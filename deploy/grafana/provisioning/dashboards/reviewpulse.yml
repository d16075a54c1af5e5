apiVersion: 1
providers:
  - name: ReviewPulse
    folder: ReviewPulse
    type: file
    options:
      path: /var/lib/grafana/dashboards
