"""Writes a file under a temporary name and then renames it, so that no reader sees a partial file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def write_atomically(path: Path, *, temporary_path: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path to write. It replaces `path` if the block succeeds, and is deleted otherwise.

    `temporary_path` must be on the file system of `path`. It defaults to `path` with `.partial` appended:
    a fixed name, so that a rerun overwrites what a killed process left. Concurrent writers of one `path`
    must pass distinct values.
    """
    temporary_path = temporary_path or path.with_name(f"{path.name}.partial")
    try:
        yield temporary_path
        with temporary_path.open("rb") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except BaseException:
        temporary_path.unlink(missing_ok=True)
        raise


def write_bytes_atomically(path: Path, content: bytes, *, temporary_path: Path | None = None) -> None:
    """Replace `path` with `content`. See `write_atomically`."""
    with write_atomically(path, temporary_path=temporary_path) as destination:
        destination.write_bytes(content)
