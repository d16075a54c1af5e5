"""Fixtures that build the release distributions, and install the wheel in a clean virtual environment."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.cli_runner import build_environment
from tests.support.external_tools import REPOSITORY_ROOT


@dataclass(frozen=True)
class Installation:
    directory: Path

    @property
    def python(self):
        return self.directory / "bin" / "python"

    def run_command(self, *command):
        """Run `command` with the virtual environment activated."""
        env = build_environment()
        env["PATH"] = f"{self.python.parent}:{Path(find_uv_bin()).parent}:{env['PATH']}"
        env["UV_CONSTRAINT"] = str(REPOSITORY_ROOT / "constraints.txt")
        env.pop("PYTHONPATH", None)
        return subprocess.run(
            command, cwd=self.directory, env=env, capture_output=True, text=True, timeout=600
        )

    def check_output(self, *command):
        result = self.run_command(*command)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


@pytest.fixture(scope="session")
def distributions(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    directory = tmp_path_factory.mktemp("dist")
    subprocess.run([find_uv_bin(), "build", "--quiet", "--out-dir", directory, REPOSITORY_ROOT], check=True)
    return next(directory.glob("*.tar.gz")), next(directory.glob("*.whl"))


@pytest.fixture(scope="session")
def installation(distributions, tmp_path_factory):
    """A virtual environment with the wheel and no extras."""
    virtualenv = Installation(tmp_path_factory.mktemp("installed"))
    virtualenv.check_output("uv", "venv", "--python", sys.executable, ".")
    virtualenv.check_output("uv", "pip", "install", "--python", virtualenv.python, distributions[1])
    return virtualenv
