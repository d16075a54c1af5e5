"""The data source, variables and grid layout that both dashboards use."""

from collections.abc import Mapping, Sequence
from itertools import count

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models.dashboard import (
    Dashboard,
    DashboardCursorSync,
    DashboardLinkType,
    VariableOption,
    VariableRefresh,
    VariableSort,
)

from deploy.grafana.generate.panels import DATA_SOURCE, Panel

JOB_SELECTOR = 'job="$job"'
REVIEW_SELECTOR = f'{JOB_SELECTOR}, domain=~"$domain", language=~"$language"'


def create_dashboard(name: str, description: str, time_range: str) -> dashboard.Dashboard:
    data_source_variable = dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
    # Single-select, because summing a shadow run and the live service would count each review twice.
    job_variable = _create_label_variable("job", "reviewpulse_model_info").current(
        VariableOption(text="reviewpulse", value="reviewpulse")
    )
    dashboard_link = (
        dashboard.DashboardLink("ReviewPulse").type(DashboardLinkType.DASHBOARDS).tags(["reviewpulse"])
    )
    return (
        dashboard.Dashboard(f"ReviewPulse {name}")
        .uid(f"reviewpulse-{name.lower()}")
        .description(description)
        .tags(["reviewpulse"])
        .link(dashboard_link)
        .time(f"now-{time_range}", "now")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .variables(
            [
                data_source_variable,
                job_variable,
                _create_multi_select_variable("domain"),
                _create_multi_select_variable("language"),
            ]
        )
    )


def arrange_panels(
    builder: dashboard.Dashboard, sections: Mapping[str, Sequence[Sequence[Panel]]]
) -> Dashboard:
    """Add a Grafana row for each of `sections`. The panels of one panel row have equal widths."""
    panel_ids = count(1)
    for title, panel_rows in sections.items():
        builder.with_row(dashboard.Row(title).id(next(panel_ids)))
        for panel_row in panel_rows:
            for panel in panel_row:
                builder.with_panel(panel.id(next(panel_ids)).span(24 // len(panel_row)))
    return builder.build()


def _create_label_variable(label: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .label(label.capitalize())
        .datasource(DATA_SOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.ALPHABETICAL_ASC)
    )


def _create_multi_select_variable(label: str) -> dashboard.QueryVariable:
    all_option = VariableOption(text="All", value="$__all")
    variable = _create_label_variable(label, f"reviewpulse_reviews_total{{{JOB_SELECTOR}}}")
    return variable.multi(True).include_all(True).all_value(".*").current(all_option)
