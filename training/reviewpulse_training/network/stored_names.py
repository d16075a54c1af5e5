"""The names and the order under which the tensors of `BiLstmEa` are stored.

Its `state_dict` and `load_state_dict` translate through `STORED_NAMES`. That table therefore determines the
keys of network.pt, progress.pt and polish.pt, the ONNX initializer names, and the optimizers' parameter
order. To rename an attribute, change its key. Changing a value or the order breaks existing files.
"""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

STORED_NAMES = {
    # During training from scratch, the table is a `CompositeEmbedding`.
    "word_embedding.table.projection": "words.table.projection",
    "word_embedding.table.word_vectors": "words.table.own",
    "word_embedding.table.subword_vectors": "words.table.by_piece",
    # In an exported model, it is a `QuantizedEmbedding`.
    "word_embedding.table.codes": "words.table.codes",
    "word_embedding.table.scales": "words.table.scales",
    # Otherwise, it is an `nn.Embedding`.
    "word_embedding.table.weight": "words.table.weight",
    "emoticon_embedding": "emoticons",
    "domain_embedding": "domains",
    "bilstm.forward_lstm": "bilstm.rightward",
    "bilstm.backward_lstm": "bilstm.leftward",
    "attention.W_H": "attention.W_H",
    "attention.W_E": "attention.W_E",
    "attention.v": "attention.v",
    "W_c": "W_c",
    "state_tag_projection": "tags_of_state",
    "word_tag_projection": "tags_of_word",
    "flag_head": "flag_head",
}
"""Maps the attribute path of a tensor, or of a built-in torch module, to its stored name."""

_ATTRIBUTE_PATHS = {stored_name: path for path, stored_name in STORED_NAMES.items()}


def register_stored_names(network: nn.Module) -> None:
    """Make the state dict of `network` use the stored names."""
    network.register_state_dict_post_hook(_rename_for_saving)  # type: ignore[no-untyped-call]
    network.register_load_state_dict_pre_hook(_rename_for_loading)  # type: ignore[no-untyped-call]


def _rename_for_saving(_network: nn.Module, state_dict: dict[str, Tensor], root_prefix: str, *_: Any) -> None:
    _rename_keys(state_dict, root_prefix, STORED_NAMES)


def _rename_for_loading(
    _network: nn.Module, state_dict: dict[str, Tensor], root_prefix: str, *_: Any
) -> None:
    _rename_keys(state_dict, root_prefix, _ATTRIBUTE_PATHS)


def _rename_keys(state_dict: dict[str, Tensor], root_prefix: str, new_paths: Mapping[str, str]) -> None:
    """Rename and reorder the keys under `root_prefix` in place, as torch's hooks require.

    `root_prefix` is empty unless the network is a submodule, as it is during ONNX tracing.
    """
    keys = [key for key in state_dict if key.startswith(root_prefix)]
    tensors = {key.removeprefix(root_prefix): state_dict.pop(key) for key in keys}
    for old_path, new_path in new_paths.items():
        for name in [name for name in tensors if f"{name}.".startswith(f"{old_path}.")]:
            state_dict[root_prefix + new_path + name.removeprefix(old_path)] = tensors.pop(name)
    if tensors:
        raise KeyError(f"STORED_NAMES has no entry for {list(tensors)}.")
