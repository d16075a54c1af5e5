"""`reviewpulse train`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewpulse.errors import UserError
from reviewpulse.schema.records import Language
from reviewpulse_training.config import INHERITED_FIELDS, TrainingConfig, get_flag
from reviewpulse_training.data.labels import DEFAULT_LABELLED_FORMAT, LabelledFlags

_DEFAULT_CONFIG = TrainingConfig()


def train(
    data: Path,
    /,
    *,
    output_directory: Annotated[Path, Parameter(name="--output")] = Path("checkpoint"),
    model_directory: Annotated[Path | None, Parameter(name="--model")] = None,
    from_scratch: Annotated[bool, Parameter(name="--from-scratch", negative=())] = False,
    skipped_datasets: Annotated[tuple[str, ...], Parameter(name="--skip")] = ("zh-emoticons",),
    teacher_directories: Annotated[tuple[Path, ...], Parameter(name="--teacher")] = (),
    unlabelled_files: Annotated[tuple[Path, ...], Parameter(name="--unlabelled")] = (),
    initial_directory: Annotated[Path | None, Parameter(name="--initial-model")] = None,
    language: Annotated[Language | None, Parameter(name="--only-language")] = None,
    input_format: LabelledFlags = DEFAULT_LABELLED_FORMAT,
    config: TrainingConfig = _DEFAULT_CONFIG,
) -> None:
    """Fine-tune a model on your labelled reviews, or train a new one. Run it again to resume.

    Parameters
    ----------
    data
        A file of reviews with ratings or labels, or a directory of `<set>/train.jsonl.gz` and `dev.jsonl.gz`.
    output_directory
        The checkpoint directory to write.
    model_directory
        The model directory to fine-tune and to compare with. The default is the packaged model.
    from_scratch
        Train a new model instead of fine-tuning.
    skipped_datasets
        Datasets of the directory to exclude. The default one duplicates rows of other datasets' test splits.
    teacher_directories
        Checkpoint of a model that labels the reviews, and text derived from them. Repeat it for each
        language.
    unlabelled_files
        A file of further reviews for the teachers to label. A directory's `<set>/unlabelled.jsonl.gz` is one
        too.
    initial_directory
        With --from-scratch, a model whose network the new one starts from. Every other component is new.
    language
        Train on the reviews in this language only.
    """
    if unlabelled_files and not teacher_directories:
        raise UserError("--unlabelled needs a --teacher to label its reviews.")
    if config.encoder and (teacher_directories or from_scratch):
        raise UserError(f"--encoder {config.encoder} cannot be combined with --teacher or --from-scratch.")
    if (teacher_directories or initial_directory) and not from_scratch:
        raise UserError("--teacher and --initial-model train a new model. Add --from-scratch.")
    if not (from_scratch or config.encoder):
        _validate_fine_tuning_config(config)

    from reviewpulse.model.persistence import DEFAULT_MODEL_DIRECTORY
    from reviewpulse_training.checkpoint import TrainedModel
    from reviewpulse_training.data.datasets import read_labelled_file, read_training_data
    from reviewpulse_training.distillation.labelling import Teachers
    from reviewpulse_training.evaluation.formatting import format_comparison, format_dev_scores
    from reviewpulse_training.evaluation.holdout import evaluate_holdout
    from reviewpulse_training.fine_tuning.fine_tune import fine_tune_model
    from reviewpulse_training.train import train_model

    sources, test_reviews = read_training_data(data, skipped_datasets, input_format)
    for path in unlabelled_files:
        sources.unlabelled_sets[path.name] = read_labelled_file(path, input_format, require_labels=False)
    if language:
        sources = sources.filter_reviews(lambda review: review.language == language)
        test_reviews = [review for review in test_reviews if review.language in (language, None)]
    base_model = TrainedModel.from_model_directory(model_directory or DEFAULT_MODEL_DIRECTORY)
    if config.encoder:
        from reviewpulse_training.train_encoder import train_encoder  # Requires the `research` extra.

        model = train_encoder(config.encoder, base_model, sources, config, output_directory)
    elif from_scratch:
        teachers = Teachers(teacher_directories) if teacher_directories else None
        initial_model = TrainedModel.from_directory(initial_directory) if initial_directory else None
        model = train_model(sources, config, output_directory, teachers, initial_model)
    else:
        model = fine_tune_model(base_model, sources, config, output_directory)
    if test_reviews:
        base_scores = evaluate_holdout(base_model, test_reviews)
        print(format_comparison(test_reviews, base_scores, evaluate_holdout(model, test_reviews)))
    else:
        print(format_dev_scores(model.description.dev_quality))
    print(f"Next: reviewpulse export {output_directory}")


def _validate_fine_tuning_config(config: TrainingConfig) -> None:
    for field_name in INHERITED_FIELDS:
        if (value := getattr(config, field_name)) != getattr(_DEFAULT_CONFIG, field_name):
            raise UserError(
                f"{get_flag(field_name)} is {value}, but fine-tuning takes it from the base model. "
                "Add --from-scratch, or omit the flag."
            )
