"""Reads passwords and tokens from files."""

from pathlib import Path

from reviewpulse.errors import UserError


def read_secret(value: str | None, path: Path | None) -> str | None:
    """Return the password stored at `path`, or `value` if `path` is None."""
    return read_secret_file(path, "the password file") if path else value


def read_secret_file(path: Path, description: str) -> str:
    """Return the content of `path` without trailing newlines.

    Errors name `description` instead of `path`, because a user may pass the secret itself as the path.
    """
    try:
        secret = path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise UserError(f"Cannot read {description}: {error.strerror}.") from None
    except ValueError:
        raise UserError(f"Cannot read {description}: it is not UTF-8 text.") from None
    if not secret:
        raise UserError(f"Cannot read {description}: it is empty.")
    return secret
