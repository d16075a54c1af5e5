global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: reviewpulse
    # Compose gives the service's name one address for each replica, so `--scale` needs no change here.
    dns_sd_configs:
      - names: [reviewpulse]
        type: A
        port: 9464
        refresh_interval: 15s
