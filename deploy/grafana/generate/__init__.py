"""Defines the Grafana dashboards. Generate their JSON with `python -m deploy.grafana.generate`."""
