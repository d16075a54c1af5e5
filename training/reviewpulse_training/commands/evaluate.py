"""`reviewpulse evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from cyclopts import Parameter

from reviewpulse.cli.options import ModelOption
from reviewpulse_training.data.labels import DEFAULT_LABELLED_FORMAT, LabelledFlags


def evaluate(
    data: Path,
    /,
    *,
    model_directory: ModelOption = None,
    split: Annotated[Literal["train", "dev", "test"], Parameter(name="--split")] = "test",
    json_output: Annotated[bool, Parameter(name="--json")] = False,
    input_format: LabelledFlags = DEFAULT_LABELLED_FORMAT,
) -> None:
    """Evaluate a model on labelled reviews, by language and domain.

    Parameters
    ----------
    data
        A file of reviews with ratings or labels, or a directory of datasets, each evaluated separately.
    split
        The split to read from each dataset of a directory.
    json_output
        Print the metrics as JSON.
    """
    from reviewpulse.scoring.scorer import Scorer
    from reviewpulse_training.data.datasets import read_datasets
    from reviewpulse_training.evaluation.evaluator import evaluate_datasets
    from reviewpulse_training.evaluation.formatting import format_evaluation

    scorer = Scorer.load(model_directory)
    evaluations = evaluate_datasets(scorer, read_datasets(data, split, input_format))
    if json_output:
        print(msgspec.json.encode({"model": scorer.name, "results": evaluations}).decode())
    else:
        heading = f"Model {scorer.name}. Brackets show 95% confidence intervals."
        print(heading, *map(format_evaluation, evaluations), sep="\n\n")
