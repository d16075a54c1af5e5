"""Runs the `reviewpulse` CLI in a subprocess."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self
from uuid import uuid4

from tests.support.wait import TIMEOUT_SECONDS, wait_until

CLI_COMMAND = (sys.executable, "-m", "reviewpulse")


def build_environment(overrides: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return `os.environ` plus `overrides`. Of the REVIEWPULSE_* variables, inherit only the Maven mirror."""
    inherited_variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("REVIEWPULSE_") or name == "REVIEWPULSE_MAVEN_REPOSITORY"
    }
    return inherited_variables | dict(overrides or {})


def run_cli(
    *arguments: object, stdin: str = "", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a command until it exits, and capture its output."""
    return subprocess.run(
        [*CLI_COMMAND, *map(str, arguments)],
        input=stdin,
        env=build_environment(env),
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
    )


class BackgroundCommand:
    """A CLI subprocess that writes stdout and stderr to files in `output_directory`. `__exit__` kills it."""

    def __init__(
        self, output_directory: Path, *arguments: object, env: Mapping[str, str] | None = None
    ) -> None:
        file_stem = uuid4().hex
        self._stdout_path = output_directory / f"{file_stem}.out"
        self._stderr_path = output_directory / f"{file_stem}.err"
        with self._stdout_path.open("wb") as stdout_file, self._stderr_path.open("wb") as stderr_file:
            self.process = subprocess.Popen(
                [*CLI_COMMAND, *map(str, arguments)],
                env=build_environment(env),
                stdin=subprocess.DEVNULL,
                stdout=stdout_file,
                stderr=stderr_file,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        print(self.stderr, file=sys.stderr)  # pytest includes it in a failure report.

    @property
    def stdout(self) -> str:
        return self._stdout_path.read_text("utf-8", "replace")

    @property
    def stderr(self) -> str:
        return self._stderr_path.read_text("utf-8", "replace")

    def assert_running(self) -> None:
        exit_status = self.process.poll()
        assert exit_status is None, f"The command exited with status {exit_status}:\n{self.stderr}"

    def wait_for_output(self, pattern: str) -> re.Match[str]:
        """Wait until stdout or stderr matches the regular expression `pattern`."""

        def search_output() -> re.Match[str] | None:
            self.assert_running()
            return re.search(pattern, self.stdout + self.stderr)

        return wait_until(search_output, f"output that matches {pattern!r}")

    def stop(self) -> int:
        """Send SIGTERM, and return the exit status."""
        self.process.terminate()
        return self.process.wait(TIMEOUT_SECONDS)
