"""The model directory: a manifest and the files whose checksums it lists. Loading executes no stored code."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType, field

from reviewpulse.errors import UserError
from reviewpulse.model.output_layout import ASPECT_LAYOUT, TOPIC_LAYOUT, OutputLayout
from reviewpulse.model.parameters import ARRAYS_FILE, VOCABULARY_FILE
from reviewpulse.schema.records import Language

FORMAT_VERSION = 2
"""Format 2 adds `finds_topics` and `has_encoder`. A format 1 model is read as having neither."""
DEFAULT_MODEL_DIRECTORY = Path(__file__).parent.with_name("default_model")
MANIFEST_FILE, GRAPH_FILE = "manifest.json", "network.onnx"
TOKENIZER_FILE = "tokenizer.json"
STAGED_INFIX = ".staged-"

# Each `name=` below is a key in manifest.json or checkpoint.json, and must not change.


class ModelDescription(msgspec.Struct, frozen=True):
    """The metadata that training records."""

    languages: list[Language] = field(name="languages")
    emoticons_as_words: bool = field(name="emoticons_as_words")
    finds_aspects: bool = field(name="finds_aspects")
    settings: dict[str, Any] = field(name="settings")
    training_rows: dict[str, int] = field(name="training_rows")
    dev_quality: dict[str, dict[str, float]] = field(name="dev_quality")
    prior_bias: list[list[float]] = field(name="leaning", default_factory=list)
    """The component of the ensemble's bias that reflects the rating distribution of the fine-tuning data."""
    # UNSET keeps the JSON of a format 1 description, which is part of a checkpoint's `data_sha256`.
    finds_topics: bool | UnsetType = field(name="finds_topics", default=UNSET)
    has_encoder: bool | UnsetType = field(name="has_encoder", default=UNSET)
    """Whether the network is a transformer encoder, which comes with `TOKENIZER_FILE`."""

    @property
    def layout(self) -> OutputLayout:
        return TOPIC_LAYOUT if self.finds_topics else ASPECT_LAYOUT


class Manifest(msgspec.Struct, frozen=True):
    format: int = field(name="format")
    name: str = field(name="name")
    sha256: dict[str, str] = field(name="sha256")
    description: ModelDescription = field(name="description")


class _ManifestHeader(msgspec.Struct):
    """The subset of the manifest that is common to every format version."""

    format: int = field(name="format")


def compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def get_staged_name(file_name: str, sha256: str) -> str:
    """Return a file's temporary name while `export` replaces a model. It remains if `export` is killed."""
    return f"{file_name}{STAGED_INFIX}{sha256[:16]}"


def _read_model_file(directory: Path, file_name: str, manifest: Manifest) -> bytes:
    staged_path = directory / get_staged_name(file_name, manifest.sha256.get(file_name, ""))
    return (staged_path if staged_path.exists() else directory / file_name).read_bytes()


def read_model_directory(directory: Path) -> tuple[Manifest, dict[str, bytes]]:
    """Return the manifest and the verified content of each file, or raise `UserError`."""
    manifest_path = directory / MANIFEST_FILE
    try:
        manifest_json = manifest_path.read_bytes()
        format_version = msgspec.json.decode(manifest_json, type=_ManifestHeader).format
        if format_version > FORMAT_VERSION:
            raise UserError(
                f"The model in {directory} has format {format_version}, but the highest supported format is "
                f"{FORMAT_VERSION}. Upgrade ReviewPulse."
            )
        manifest = msgspec.json.decode(manifest_json, type=Manifest)
        encoder_files = [TOKENIZER_FILE] if manifest.description.has_encoder else []
        files = {
            file_name: _read_model_file(directory, file_name, manifest)
            for file_name in (GRAPH_FILE, VOCABULARY_FILE, ARRAYS_FILE, *encoder_files)
        }
    except OSError as error:
        raise UserError(
            f"Cannot read the model file {error.filename}: {error.strerror}. "
            "Specify a directory written by `reviewpulse export`."
        ) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{manifest_path} is damaged ({error}). Copy or export the model again.") from None
    for file_name, content in files.items():
        if compute_checksum(content) != manifest.sha256.get(file_name):
            raise UserError(
                f"{directory / file_name} is damaged or truncated: its SHA-256 checksum does not match "
                "the manifest. Copy or export the model again."
            )
    return manifest, files
