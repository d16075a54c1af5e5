"""The export steps: quantize, trace, check parity, and write the model directory atomically."""

from pathlib import Path

import msgspec

from reviewpulse.errors import UserError
from reviewpulse.model.persistence import (
    FORMAT_VERSION,
    GRAPH_FILE,
    MANIFEST_FILE,
    TOKENIZER_FILE,
    Manifest,
    compute_checksum,
)
from reviewpulse_export.model_writer import replace_model, validate_output_directory
from reviewpulse_export.onnx_graph import quantize_word_vectors, trace_network
from reviewpulse_export.parity import check_parity
from reviewpulse_training.checkpoint import TrainedModel
from reviewpulse_training.network.bilstm import BiLstmEa


def export_model(model: TrainedModel, output_directory: Path, name: str) -> Manifest:
    """Write `model` to `output_directory`. Its network is quantized in place."""
    files = model.parameters.to_files()
    validate_output_directory(output_directory, {MANIFEST_FILE, GRAPH_FILE, TOKENIZER_FILE, *files})
    if isinstance(model.network, BiLstmEa):
        quantize_word_vectors(model.network)
        files[GRAPH_FILE] = trace_network(model.network)
        check_parity(model.network, files[GRAPH_FILE], model.parameters.vocabulary)
    else:
        from reviewpulse_export.encoder_graph import export_encoder  # Requires the `research` extra.

        files[GRAPH_FILE] = export_encoder(model.network)
        files[TOKENIZER_FILE] = model.network.to_files()[TOKENIZER_FILE]

    checksums = {file_name: compute_checksum(content) for file_name, content in sorted(files.items())}
    model_checksum = compute_checksum(msgspec.json.encode(checksums))[:8]
    manifest = Manifest(FORMAT_VERSION, f"{name}-{model_checksum}", checksums, model.description)
    try:
        replace_model(output_directory, files, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    except OSError as error:
        raise UserError(f"Cannot write {output_directory}: {error.strerror}.") from error
    return manifest
