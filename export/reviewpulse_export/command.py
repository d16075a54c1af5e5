"""`reviewpulse export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def export(
    checkpoint: Path = Path("checkpoint"),
    /,
    *,
    output_directory: Annotated[Path, Parameter(name="--output")] = Path("model"),
    model_name: Annotated[str, Parameter(name="--name")] = "custom",
) -> None:
    """Write a model directory from a checkpoint, after verifying that ONNX and torch give the same scores.

    Parameters
    ----------
    checkpoint
        The directory that `reviewpulse train` wrote.
    output_directory
        The model directory to write or replace.
    model_name
        The model's name. Records contain it, followed by a checksum.
    """
    from reviewpulse_export.exporter import export_model
    from reviewpulse_training.checkpoint import TrainedModel

    manifest = export_model(TrainedModel.from_checkpoint(checkpoint), output_directory, model_name)
    print(f"Wrote {manifest.name}. Use it with --model {output_directory}")
