"""Persistence of a torch model: the checkpoint directory, and loading from an exported model directory."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
import onnx
import torch
from onnx.numpy_helper import to_array

from reviewpulse.atomic_write import write_bytes_atomically
from reviewpulse.errors import UserError
from reviewpulse.model.output_layout import ASPECT_LAYOUT, TOPIC_LAYOUT, OutputLayout
from reviewpulse.model.parameters import ARRAYS_FILE, VOCABULARY_FILE, ModelParameters
from reviewpulse.model.persistence import GRAPH_FILE, TOKENIZER_FILE, ModelDescription, read_model_directory
from reviewpulse_training.config import STORED_KEYS, TrainingConfig, get_flag
from reviewpulse_training.network.bilstm import BiLstmEa

if TYPE_CHECKING:
    from reviewpulse_training.network.encoder import EncoderTagger

FORMAT_VERSION = 2
"""Format 2 adds `TOPIC_LAYOUT` and encoders. A run in format 1 resumes with `ASPECT_LAYOUT`."""
METADATA_FILE = "checkpoint.json"
WEIGHTS_FILE = "network.pt"
PROGRESS_FILE = "progress.pt"
SYNTHETIC_PROGRESS_FILE = "polish.pt"
PRETRAINED_VECTORS_FILE = "vectors.npy"


class _Metadata(msgspec.Struct, frozen=True):
    """The content of checkpoint.json. `description` is None until training finishes."""

    format_version: int = msgspec.field(name="format")
    stored_config: dict[str, Any] = msgspec.field(name="settings")
    data_sha256: str = msgspec.field(name="data_sha256")
    description: ModelDescription | None = msgspec.field(default=None, name="result")


def _read_metadata(directory: Path) -> tuple[_Metadata, TrainingConfig]:
    try:
        fields = msgspec.json.decode((directory / METADATA_FILE).read_bytes(), type=dict)
        if (format_version := fields.get("format", 0)) > FORMAT_VERSION:
            raise UserError(
                f"{directory} has a newer checkpoint format ({format_version}) than this version reads "
                f"({FORMAT_VERSION}). Upgrade ReviewPulse."
            )
        metadata = msgspec.convert(fields, _Metadata)
        return metadata, TrainingConfig.from_stored(metadata.stored_config)
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"{directory} is not a checkpoint that `reviewpulse train` wrote: {error}.") from None


def _write_metadata(directory: Path, metadata: _Metadata) -> None:
    write_bytes_atomically(directory / METADATA_FILE, msgspec.json.format(msgspec.json.encode(metadata)))


def read_checkpoint_layout(directory: Path) -> OutputLayout:
    """Return the layout of the run from scratch that `directory` holds, or that of a new run."""
    is_format_1 = (directory / METADATA_FILE).exists() and _read_metadata(directory)[0].format_version == 1
    return ASPECT_LAYOUT if is_format_1 else TOPIC_LAYOUT


def open_checkpoint(directory: Path, config: TrainingConfig, data_sha256: str) -> None:
    """Create a checkpoint in `directory`, or verify that the existing one has the same config and data."""
    if directory.exists() and (directory.is_file() or any(directory.iterdir())):
        _validate_same_run(directory, config, data_sha256)
        return
    try:
        directory.mkdir(parents=True, exist_ok=True)
        _write_metadata(directory, _Metadata(FORMAT_VERSION, config.to_stored(), data_sha256))
    except OSError as error:
        raise UserError(f"Cannot write {directory}: {error.strerror}. Set another --output.") from error


def _validate_same_run(directory: Path, config: TrainingConfig, data_sha256: str) -> None:
    metadata, saved_config = _read_metadata(directory)
    differences = [
        f"{get_flag(name)} {getattr(saved_config, name)}, not {getattr(config, name)}"
        for name in STORED_KEYS
        if getattr(saved_config, name) != getattr(config, name)
    ]
    if differences or metadata.data_sha256 != data_sha256:
        raise UserError(
            f"{directory} contains a run with {'; '.join(differences) or 'different data'}. "
            "Delete it, or set another --output."
        )


@dataclass(frozen=True)
class TrainedModel:
    network: BiLstmEa | EncoderTagger
    parameters: ModelParameters
    description: ModelDescription

    def save(self, directory: Path) -> None:
        """Complete the checkpoint in `directory`. The metadata is written last, and marks it finished."""
        network_files = {} if isinstance(self.network, BiLstmEa) else self.network.to_files()
        for file_name, content in (self.parameters.to_files() | network_files).items():
            (directory / file_name).write_bytes(content)
        torch.save(self.network.state_dict(), directory / WEIGHTS_FILE)
        metadata, _ = _read_metadata(directory)
        _write_metadata(directory, msgspec.structs.replace(metadata, description=self.description))

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """Load a checkpoint or a model directory."""
        is_checkpoint = (directory / METADATA_FILE).exists()
        return cls.from_checkpoint(directory) if is_checkpoint else cls.from_model_directory(directory)

    @classmethod
    def from_checkpoint(cls, directory: Path) -> Self:
        metadata, config = _read_metadata(directory)
        if metadata.description is None:
            raise UserError(
                f"The training in {directory} has not finished. Run the same `train` command again."
            )
        files = {name: (directory / name).read_bytes() for name in (VOCABULARY_FILE, ARRAYS_FILE)}
        parameters = ModelParameters.from_files(files)
        network: BiLstmEa | EncoderTagger
        if metadata.description.has_encoder:
            from reviewpulse_training.network import encoder  # Requires the `research` extra.

            file_names = (encoder.CONFIG_FILE, TOKENIZER_FILE)
            network = encoder.EncoderTagger.from_files(
                {name: (directory / name).read_bytes() for name in file_names}
            )
        else:
            network = BiLstmEa(parameters.vocabulary, config, metadata.description.layout)
        network.load_state_dict(torch.load(directory / WEIGHTS_FILE, map_location="cpu", weights_only=True))
        return cls(network.eval(), parameters, metadata.description)

    @classmethod
    def from_model_directory(cls, directory: Path) -> Self:
        """Rebuild the torch network from the ONNX initializers, and dequantize its word vectors."""
        manifest, files = read_model_directory(directory)
        if manifest.description.has_encoder:
            raise UserError(
                f"{directory} is an exported encoder, which cannot be trained. Use its checkpoint."
            )
        parameters = ModelParameters.from_files(files)
        initializers = onnx.load_from_string(files[GRAPH_FILE]).graph.initializer
        weights = {tensor.name: torch.tensor(to_array(tensor)) for tensor in initializers}
        weights["words.table.weight"] = weights.pop("words.table.codes") * weights.pop("words.table.scales")
        network = BiLstmEa(
            parameters.vocabulary,
            TrainingConfig.from_stored(manifest.description.settings),
            manifest.description.layout,
        )
        network.load_state_dict(weights)
        return cls(network.eval(), parameters, manifest.description)
