"""The Operations dashboard: health, throughput, errors and capacity."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from deploy.grafana.generate.layout import JOB_SELECTOR, REVIEW_SELECTOR, arrange_panels, create_dashboard
from deploy.grafana.generate.panels import Panel, create_stat_panel, create_time_series

# During a rebalance, two workers can report the same partition.
_LAG_QUERY = f"max by (topic, partition) (reviewpulse_partition_lag{{{JOB_SELECTOR}}})"
_WORKER_LEGEND = "{{instance}} {{worker}}"


def build_operations_dashboard() -> Dashboard:
    builder = create_dashboard("Operations", "Is the service healthy, and does it keep up?", "1h").refresh(
        "30s"
    )
    return arrange_panels(
        builder,
        {
            "Now": _build_status_panels(),
            "Flow": _build_throughput_panels(),
            "Faults": _build_error_panels(),
            "Capacity": _build_capacity_panels(),
        },
    )


def _build_rate_query(metric: str, group_by: str = "", selector: str = JOB_SELECTOR) -> str:
    return f"sum by ({group_by}) (rate(reviewpulse_{metric}{{{selector}}}[$__rate_interval]))"


def _build_quantile_queries(histogram: str) -> dict[str, str]:
    bucket_query = _build_rate_query(f"{histogram}_bucket", "le")
    return {
        f"p{percentile}": f"histogram_quantile({percentile / 100}, {bucket_query})"
        for percentile in (50, 95, 99)
    }


def _build_status_panels() -> list[list[Panel]]:
    ready_query = f"reviewpulse_ready{{{JOB_SELECTOR}}}"
    idle_worker_query = f"sum(reviewpulse_owned_partitions{{{JOB_SELECTOR}}} == bool 0)"
    dead_letter_query = f"sum(increase(reviewpulse_dead_letters_total{{{JOB_SELECTOR}}}[$__range]))"
    return [
        [
            create_stat_panel(
                "Inputs a second", "Committed, by all workers.", "short", _build_rate_query("inputs_total"), 1
            ),
            create_stat_panel(
                "Lag", "Offsets waiting in the partitions that have an owner.", "short", f"sum({_LAG_QUERY})"
            ),
            create_stat_panel(
                "Workers", "Those that Prometheus can reach.", "none", f"count({ready_query}) or vector(0)"
            ),
            create_stat_panel(
                "Ready", "Their loop turns and Kafka answers.", "none", f"sum({ready_query}) or vector(0)"
            ),
            create_stat_panel(
                "Spare", "Workers without a partition. More would add nothing.", "none", idle_worker_query
            ),
            create_stat_panel("Dead letters", "In the chosen period.", "short", dead_letter_query),
        ]
    ]


def _build_throughput_panels() -> list[list[Panel]]:
    throughput_queries = {
        "all inputs": _build_rate_query("inputs_total"),
        "{{domain}} {{language}}": _build_rate_query("reviews_total", "domain, language", REVIEW_SELECTOR),
    }
    lag_queries = {"{{topic}} {{partition}}": _LAG_QUERY}
    stage_sum_query = _build_rate_query("stage_seconds_sum", "stage")
    stage_count_query = _build_rate_query("stage_seconds_count", "stage")
    stage_queries = {"{{stage}}": f"{stage_sum_query} / {stage_count_query}"}
    return [
        [
            create_time_series(
                "Throughput",
                "A second. Domain and language filter only this panel.",
                "short",
                throughput_queries,
            ),
            create_time_series(
                "Lag by partition",
                "If all grow, add workers. If one does, see its keys.",
                "short",
                lag_queries,
            ),
        ],
        [
            create_time_series(
                "End-to-end time", "From input to commit.", "s", _build_quantile_queries("end_to_end_seconds")
            ),
            create_time_series("Time by stage", "The mean for a batch.", "s", stage_queries, stacked=True),
            create_time_series(
                "Batch size", "It grows with the backlog.", "short", _build_quantile_queries("batch_records")
            ),
        ],
    ]


def _build_error_panels() -> list[list[Panel]]:
    transaction_queries = {
        "committed": _build_rate_query("transactions_total"),
        "aborted": _build_rate_query("transaction_aborts_total"),
    }
    event_queries = {
        name.replace("_", " "): f"sum(increase(reviewpulse_{name}_total{{{JOB_SELECTOR}}}[$__rate_interval]))"
        for name in ("rebalances", "recoveries", "worker_restarts", "expired_offsets")
    }
    dead_letter_queries = {"{{reason}}": _build_rate_query("dead_letters_total", "reason")}
    return [
        [
            create_time_series(
                "Transactions", "A second. An aborted batch is read again.", "short", transaction_queries
            ),
            create_time_series(
                "Rebalances and recoveries", "Each worker counts a rebalance.", "short", event_queries
            ),
            create_time_series(
                "Dead letters by reason", "A second.", "short", dead_letter_queries, stacked=True
            ),
        ]
    ]


def _build_capacity_panels() -> list[list[Panel]]:
    ready_queries = {
        "running": f"count(reviewpulse_ready{{{JOB_SELECTOR}}})",
        "ready": f"sum(reviewpulse_ready{{{JOB_SELECTOR}}})",
    }
    partition_queries = {_WORKER_LEGEND: f"reviewpulse_owned_partitions{{{JOB_SELECTOR}}}"}
    model_queries = {"{{model}}": f"count by (model) (reviewpulse_model_info{{{JOB_SELECTOR}}})"}
    cpu_queries = {_WORKER_LEGEND: f"rate(process_cpu_seconds_total{{{JOB_SELECTOR}}}[$__rate_interval])"}
    memory_queries = {_WORKER_LEGEND: f"process_resident_memory_bytes{{{JOB_SELECTOR}}}"}
    return [
        [
            create_time_series("Workers ready", "The two lines should be one.", "none", ready_queries),
            create_time_series(
                "Partitions by worker", "How the input is shared.", "none", partition_queries, stacked=True
            ),
            create_time_series("Models", "Workers that run each.", "none", model_queries, stacked=True),
        ],
        [
            create_time_series("CPU", "Of one core, for each worker.", "percentunit", cpu_queries),
            create_time_series("Memory", "Resident, for each worker.", "bytes", memory_queries),
        ],
    ]
