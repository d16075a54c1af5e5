"""`reviewpulse reproduce`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from reviewpulse_training.config import PositiveInt


def reproduce(
    paper: Literal["emoticon-attention", "plts"],
    data: Path,
    /,
    *,
    seed_count: Annotated[PositiveInt, Parameter(name="--seeds")] = 5,
) -> None:
    """Run the experiment of one of the two papers, and print its table in Markdown.

    Parameters
    ----------
    paper
        The paper to reproduce.
    data
        The directory of datasets, which also contains `lexicons` and `nltk_data`.
    seed_count
        Number of training runs of each neural network.
    """
    if paper == "plts":
        from reviewpulse_training.experiments import term_sets

        rows = term_sets.generate_table(data)
    else:
        from reviewpulse_training.experiments import emoticon_attention

        rows = emoticon_attention.generate_table(data, seed_count)
    for row_index, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if row_index == 0:
            print("|---" * len(row) + "|")
