"""Shuffled reviews from the test splits, as the JSON objects that a producer would send."""

import random
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from reviewpulse_training.data.datasets import read_split

Row = dict[str, Any]

SHORT_DATASETS = ("places", "imdb-short", "douban")
_CONCATENATED_REVIEW_COUNT = 10


class BenchmarkReviews:
    def __init__(self, data_directory: Path) -> None:
        rng = random.Random(0)
        self.datasets: dict[str, list[Row]] = {}
        for name, rows in read_split(data_directory, "test", [*SHORT_DATASETS, "imdb-long"]).items():
            # The language is omitted, so that the measurements include language detection.
            self.datasets[name] = [
                {"id": f"{name}-{index}", "text": row.text, "domain": row.domain, "rating": row.rating}
                for index, row in enumerate(rows)
            ]
            rng.shuffle(self.datasets[name])
        self.mixed_short = [row for name in SHORT_DATASETS for row in self.datasets[name]]
        rng.shuffle(self.mixed_short)
        # No dataset has long Chinese reviews, so short ones are concatenated.
        chinese_rows = self.datasets["douban"]
        self.long_chinese = [
            row
            | {
                "text": "。".join(
                    sampled_row["text"]
                    for sampled_row in rng.sample(chinese_rows, _CONCATENATED_REVIEW_COUNT)
                )
            }
            for row in chinese_rows
        ]


def repeat_rows(rows: list[Row], row_count: int) -> list[Row]:
    """The service does not cache by review text, so a repeated row costs as much as a new one."""
    return list(islice(cycle(rows), row_count))
