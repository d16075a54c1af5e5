"""Atomic replacement of the model in a directory.

Not every file system can swap two directories atomically, but all can rename a file. So the new files are
staged beside the old ones, and replacing the manifest is the commit. A reader tries staged files first.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from reviewpulse.atomic_write import write_bytes_atomically
from reviewpulse.errors import UserError
from reviewpulse.model.persistence import MANIFEST_FILE, STAGED_INFIX, compute_checksum, get_staged_name


def validate_output_directory(directory: Path, model_file_names: Collection[str]) -> None:
    file_names = (path.name.partition(STAGED_INFIX)[0] for path in directory.glob("*"))
    if directory.is_file() or any(name not in model_file_names for name in file_names):
        raise UserError(f"{directory} contains files that do not belong to a model. Set another --output.")


def replace_model(directory: Path, files: Mapping[str, bytes], manifest: bytes) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    staged_paths = {
        name: directory / get_staged_name(name, compute_checksum(content)) for name, content in files.items()
    }
    for name, content in files.items():
        _write_file(staged_paths[name], content)
    _write_file(directory / MANIFEST_FILE, manifest)
    for name, staged_path in staged_paths.items():
        staged_path.replace(directory / name)
    for stale_path in directory.glob(f"*{STAGED_INFIX}*"):
        stale_path.unlink()


def _write_file(path: Path, content: bytes) -> None:
    # The name contains `STAGED_INFIX`, so that the next export accepts and deletes it after a crash.
    write_bytes_atomically(path, content, temporary_path=path.with_name(f"{path.name}{STAGED_INFIX}partial"))
