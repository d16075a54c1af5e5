"""Prometheus metrics and health probes. Callers pass plain values: nothing here imports Kafka or the loop."""
