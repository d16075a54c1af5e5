"""Builders for stat, bar gauge and time series panels. Grafana expands `{{label}}` in a legend."""

import re
from collections.abc import Mapping

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models.common import (
    BarGaugeDisplayMode,
    BigValueColorMode,
    BigValueGraphMode,
    DataSourceRef,
    LegendDisplayMode,
    LegendPlacement,
    StackingMode,
    VizOrientation,
)
from grafana_foundation_sdk.models.dashboard import DynamicConfigValue, FieldColorModeId

DATA_SOURCE = DataSourceRef("prometheus", "${datasource}")

Panel = stat.Panel | bargauge.Panel | timeseries.Panel


def create_stat_panel(title: str, description: str, unit: str, query: str, decimals: int = 0) -> stat.Panel:
    return (
        _configure_panel(stat.Panel(), title, description, unit)
        .height(4)
        .decimals(decimals)
        .with_target(_create_query(query, title).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(BigValueGraphMode.NONE)
        .color_mode(BigValueColorMode.NONE)
    )


def create_bar_gauge(
    title: str, description: str, unit: str, legend: str, query: str, colour: str = "blue"
) -> bargauge.Panel:
    return (
        _configure_panel(bargauge.Panel(), title, description, unit)
        .height(9)
        .decimals(0)
        .min(0)
        .with_target(_create_query(query, legend).instant())
        # Without a display name, Grafana omits the caption if there is only one bar.
        .display_name(re.sub(r"{{(\w+)}}", r"${__field.labels.\1}", legend))
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .orientation(VizOrientation.HORIZONTAL)
        .display_mode(BarGaugeDisplayMode.BASIC)
        .color_scheme(dashboard.FieldColor().mode(FieldColorModeId.FIXED).fixed_color(colour))
    )


def create_time_series(
    title: str, description: str, unit: str, queries: Mapping[str, str], stacked: bool = False
) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).display_mode(LegendDisplayMode.LIST)
    panel = _configure_panel(timeseries.Panel(), title, description, unit).height(9).axis_soft_min(0)
    panel.legend(legend.placement(LegendPlacement.BOTTOM))
    for index, (legend_format, query) in enumerate(queries.items()):
        panel.with_target(_create_query(query, legend_format).range().ref_id(chr(ord("A") + index)))
    if stacked:
        panel.fill_opacity(60).stacking(common.StackingConfig().mode(StackingMode.NORMAL))
    return panel


def apply_label_colours(panel: timeseries.Panel) -> timeseries.Panel:
    for label, colour in {"negative": "red", "neutral": "gray", "positive": "blue"}.items():
        panel.override_by_name(label, [DynamicConfigValue("color", {"mode": "fixed", "fixedColor": colour})])
    return panel


def _configure_panel[P: (stat.Panel, bargauge.Panel, timeseries.Panel)](
    panel: P, title: str, description: str, unit: str
) -> P:
    return panel.title(title).description(description).unit(unit).datasource(DATA_SOURCE)


def _create_query(expression: str, legend: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(expression).legend_format(legend).ref_id("A")
