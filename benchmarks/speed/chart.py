"""Plots F1 against CPU time. The F1 scores are parsed from the model card, their single source."""

import re
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

_MODEL_CARD_PATH = Path(__file__).parents[2] / "docs" / "model-card.md"
_PANEL_TITLES = {"imdb-short": "English: short IMDb reviews", "douban": "Chinese: Douban reviews"}
_SYSTEMS_WITH_DEFAULT_MODEL = ("ReviewPulse", "Quix Streams, row by row")


def _read_f1_scores(dataset: str) -> dict[str, float]:
    rows = [line.strip("|").split("|") for line in _MODEL_CARD_PATH.read_text("utf-8").splitlines()]
    headings, cells = (
        next(row for row in rows if row[0].strip(" `") == first_cell) for first_cell in ("Set", dataset)
    )
    matches = [re.search(r"[\d.]+", cell) for cell in cells]
    f1_scores = {
        heading.split()[0]: float(match[0]) for heading, match in zip(headings, matches, strict=True) if match
    }
    return f1_scores | dict.fromkeys(_SYSTEMS_WITH_DEFAULT_MODEL, f1_scores["ReviewPulse"])


def draw_chart(costs: Mapping[tuple[str, str], float], output_path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, (dataset, title) in zip(figure.subplots(1, 2, sharey=True), _PANEL_TITLES.items(), strict=True):
        axes.set(title=title, xscale="log", xlim=(30, 1e6), ylim=(50, 100), xlabel="µs of CPU a review")
        axes.grid(alpha=0.3)
        for name, f1 in _read_f1_scores(dataset).items():
            if cost := costs.get((name, dataset)):
                is_service = name == "ReviewPulse"
                axes.scatter(cost, f1, s=60, color="tab:red" if is_service else "tab:gray")
                offset = (0, 8 if is_service else -15)
                axes.annotate(name, (cost, f1), offset, textcoords="offset points", ha="center")
    figure.axes[0].set_ylabel("Polarity macro-F1")
    figure.savefig(output_path, dpi=110)
