"""The Sentiment dashboard: labels, aspects, items and model drift. Its captions are for non-programmers."""

from grafana_foundation_sdk.builders.dashboard import IntervalVariable
from grafana_foundation_sdk.models.dashboard import Dashboard, VariableOption

from deploy.grafana.generate.layout import JOB_SELECTOR, REVIEW_SELECTOR, arrange_panels, create_dashboard
from deploy.grafana.generate.panels import (
    Panel,
    apply_label_colours,
    create_bar_gauge,
    create_stat_panel,
    create_time_series,
)

_CURRENT_RANGE, _PREVIOUS_RANGE, _WINDOW_RANGE = "[$__range]", "[$__range] offset $__range", "[$window]"
_NEGATIVE_MATCHER, _POSITIVE_MATCHER = 'label="negative"', 'label="positive"'
_MENTIONS_METRIC = "aspect_mentions_total"
_ITEMS_METRIC = "item_reviews_total"
_REVIEWS_METRIC = "reviews_total"
_ASPECT_LEGEND, _ASPECT_LABELS = "{{aspect}} ({{domain}})", "domain, aspect"
_CHANGE_DESCRIPTION = "Percentage points, against the period of the same length just before."
_RATIO_UNIT = "percentunit"


def build_sentiment_dashboard() -> Dashboard:
    window_options = {
        duration: VariableOption(duration == "1d", duration, duration)
        for duration in ("5m", "1h", "6h", "1d", "7d")
    }
    window_variable = IntervalVariable("window").label("Trends over").values(",".join(window_options))
    window_variable.options(list(window_options.values())).current(window_options["1d"])
    builder = create_dashboard("Sentiment", "What people think, and what changed.", "7d").refresh("5m")
    items_title = "Listed branches and films (set with --items; not filtered by domain or language)"
    sections = {
        "What people think": _build_overview_panels(),
        "What they blame and praise": _build_aspect_panels(),
        "What changed against the period before": _build_change_panels(),
        items_title: _build_item_panels(),
        "Can the model still be trusted?": _build_drift_panels(),
    }
    return arrange_panels(builder.with_variable(window_variable), sections)


def _build_count_query(
    metric: str, matcher: str = "", group_by: str = "", time_range: str = _CURRENT_RANGE
) -> str:
    selector = ", ".join(
        filter(None, [JOB_SELECTOR if metric == _ITEMS_METRIC else REVIEW_SELECTOR, matcher])
    )
    return f"sum by ({group_by}) (increase(reviewpulse_{metric}{{{selector}}}{time_range}))"


def _build_ratio_query(
    metric: str, matcher: str, group_by: str = "", time_range: str = _CURRENT_RANGE, min_count: int = 1
) -> str:
    """The query omits a series whose denominator is below `min_count`."""
    numerator = _build_count_query(metric, matcher, group_by, time_range)
    denominator = _build_count_query(metric, "", group_by, time_range)
    return f"{numerator} / ({denominator} >= {min_count})"


def _build_change_query(metric: str, matcher: str, group_by: str = "") -> str:
    current_ratio, previous_ratio = (
        _build_ratio_query(metric, matcher, group_by, time_range, min_count=10)
        for time_range in (_CURRENT_RANGE, _PREVIOUS_RANGE)
    )
    return f"100 * ({current_ratio} - {previous_ratio})"


def _build_mean_stars_query(time_range: str) -> str:
    weighted_sum = " + ".join(
        f"{star_count} * " + _build_count_query("stars_total", f'stars="{star_count}"', time_range=time_range)
        for star_count in range(1, 6)
    )
    return f"({weighted_sum}) / ({_build_count_query('stars_total', time_range=time_range)} > 0)"


def _build_overview_panels() -> list[list[Panel]]:
    count_query = _build_count_query(_REVIEWS_METRIC, group_by="label", time_range=_WINDOW_RANGE)
    total_query = _build_count_query(_REVIEWS_METRIC, time_range=_WINDOW_RANGE)
    ratio_queries = {"{{label}}": f"{count_query} / on () group_left () ({total_query} > 0)"}
    window_description = "Each point covers the time chosen in 'Trends over'."
    stars_query = _build_count_query("stars_total", group_by="stars")
    return [
        [
            create_stat_panel(
                "Reviews", "Scored in the chosen period.", "short", _build_count_query(_REVIEWS_METRIC)
            ),
            create_stat_panel(
                "Positive",
                "The share of the reviews.",
                _RATIO_UNIT,
                _build_ratio_query(_REVIEWS_METRIC, _POSITIVE_MATCHER),
            ),
            create_stat_panel(
                "Negative",
                "The share of the reviews.",
                _RATIO_UNIT,
                _build_ratio_query(_REVIEWS_METRIC, _NEGATIVE_MATCHER),
            ),
            create_stat_panel(
                "Average stars",
                "From 1 to 5, judged from the text.",
                "none",
                _build_mean_stars_query(_CURRENT_RANGE),
                2,
            ),
        ],
        [
            apply_label_colours(
                create_time_series(
                    "Mood over time", window_description, _RATIO_UNIT, ratio_queries, stacked=True
                )
            ),
            apply_label_colours(
                create_time_series(
                    "Reviews over time", window_description, "short", {"{{label}}": count_query}, True
                )
            ),
        ],
        [
            create_bar_gauge(
                "Stars", "Reviews by the stars judged from their text.", "short", "{{stars}} ★", stars_query
            ),
            create_time_series(
                "Average stars over time",
                window_description,
                "none",
                {"stars": _build_mean_stars_query(_WINDOW_RANGE)},
            ),
        ],
    ]


def _build_aspect_panels() -> list[list[Panel]]:
    negative_query, positive_query = (
        f"sort_desc(topk(10, {_build_count_query(_MENTIONS_METRIC, matcher, _ASPECT_LABELS)} > 0))"
        for matcher in (_NEGATIVE_MATCHER, _POSITIVE_MATCHER)
    )
    negative_queries = {
        _ASPECT_LEGEND: _build_count_query(_MENTIONS_METRIC, _NEGATIVE_MATCHER, _ASPECT_LABELS, _WINDOW_RANGE)
    }
    return [
        [
            create_bar_gauge(
                "Most blamed",
                "Negative mentions in the period.",
                "short",
                _ASPECT_LEGEND,
                negative_query,
                "red",
            ),
            create_bar_gauge(
                "Most praised", "Positive mentions in the period.", "short", _ASPECT_LEGEND, positive_query
            ),
            create_time_series(
                "Complaints over time", "Negative mentions of each aspect.", "short", negative_queries
            ),
        ]
    ]


def _build_change_panels() -> list[list[Panel]]:
    previous_count_query = _build_count_query(_REVIEWS_METRIC, time_range=_PREVIOUS_RANGE)
    volume_query = f"{_build_count_query(_REVIEWS_METRIC)} - {previous_count_query}"
    stars_query = f"{_build_mean_stars_query(_CURRENT_RANGE)} - {_build_mean_stars_query(_PREVIOUS_RANGE)}"
    change_query = _build_change_query(_MENTIONS_METRIC, _NEGATIVE_MATCHER, _ASPECT_LABELS)
    points_unit = "suffix: points"
    increase_query, decrease_query = f"sort_desc({change_query} >= 1)", f"sort_desc(-{change_query} >= 1)"
    description = (
        f"The negative share of an aspect's mentions. {_CHANGE_DESCRIPTION} It takes 10 mentions in each."
    )
    return [
        [
            create_stat_panel(
                "Change in reviews", "Against the period of the same length before.", "short", volume_query
            ),
            create_stat_panel(
                "Change in positive",
                _CHANGE_DESCRIPTION,
                points_unit,
                _build_change_query(_REVIEWS_METRIC, _POSITIVE_MATCHER),
                1,
            ),
            create_stat_panel(
                "Change in negative",
                _CHANGE_DESCRIPTION,
                points_unit,
                _build_change_query(_REVIEWS_METRIC, _NEGATIVE_MATCHER),
                1,
            ),
            create_stat_panel(
                "Change in stars", "Against the period of the same length before.", "none", stars_query, 2
            ),
        ],
        [
            create_bar_gauge(
                "Getting worse", description, points_unit, _ASPECT_LEGEND, increase_query, "red"
            ),
            create_bar_gauge("Getting better", description, points_unit, _ASPECT_LEGEND, decrease_query),
        ],
    ]


def _build_item_panels() -> list[list[Panel]]:
    count_query = f"sort_desc(topk(15, {_build_count_query(_ITEMS_METRIC, group_by='item')} > 0))"
    negative_ratio_query = (
        f"sort_desc(topk(15, {_build_ratio_query(_ITEMS_METRIC, _NEGATIVE_MATCHER, 'item', min_count=5)}))"
    )
    increase_query = (
        f"sort_desc(topk(15, {_build_change_query(_ITEMS_METRIC, _NEGATIVE_MATCHER, 'item')} >= 1))"
    )
    description = f"The negative share of its reviews. {_CHANGE_DESCRIPTION} It takes 10 reviews in each."
    return [
        [
            create_bar_gauge("Most reviewed", "Reviews in the period.", "short", "{{item}}", count_query),
            create_bar_gauge(
                "Least liked",
                "The negative share, from 5 reviews.",
                _RATIO_UNIT,
                "{{item}}",
                negative_ratio_query,
                "red",
            ),
            create_bar_gauge(
                "Losing favour", description, "suffix: points", "{{item}}", increase_query, "red"
            ),
        ]
    ]


def _build_drift_panels() -> list[list[Panel]]:
    def create_drift_panel(
        title: str, description: str, numerator_metric: str, denominator_metric: str, matcher: str = ""
    ) -> Panel:
        group_by = "domain, language"
        numerator = _build_count_query(numerator_metric, matcher, group_by, _WINDOW_RANGE)
        denominator = _build_count_query(denominator_metric, "", group_by, _WINDOW_RANGE)
        query = f"{numerator} / ({denominator} > 0)"
        return create_time_series(title, description, _RATIO_UNIT, {"{{domain}} {{language}}": query})

    method_metric = "method_agreement_total"
    rating_metric = "rating_agreement_total"
    agreement_matcher = 'outcome="same"'
    return [
        [
            create_drift_panel(
                "Confidence", "How sure the model is, on average.", "confidence_sum", "confidence_count"
            ),
            create_drift_panel(
                "Unknown words", "It rises with new slang or spam.", "unknown_words_total", "words_total"
            ),
        ],
        [
            create_drift_panel(
                "The two methods agree",
                "The network and PLTS take one side.",
                method_metric,
                method_metric,
                agreement_matcher,
            ),
            create_drift_panel(
                "Agrees with the author",
                "The label fits the author's rating.",
                rating_metric,
                rating_metric,
                agreement_matcher,
            ),
        ],
    ]
