"""The Makefile's interpreter selection, in a copy of the files that it reads."""

import shutil
import subprocess
import sys

import pytest

from tests.support.cli_runner import build_environment
from tests.support.external_tools import REPOSITORY_ROOT

PYTHON_VERSION = (REPOSITORY_ROOT / ".python-version").read_text().strip()


@pytest.fixture
def checkout(tmp_path):
    for name in ("Makefile", ".python-version", "pyproject.toml", "constraints.txt"):
        shutil.copy(REPOSITORY_ROOT / name, tmp_path)
    return tmp_path


def run_make(checkout, *arguments):
    # The variables of an enclosing `make test` must not be inherited by this `make`.
    env = {
        name: value for name, value in build_environment().items() if not name.startswith(("MAKE", "MFLAGS"))
    }
    return subprocess.run(["make", *arguments], cwd=checkout, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("target", ["demo", "test"])
def test_a_missing_interpreter_is_reported_in_one_line_and_venv_is_kept(checkout, target):
    (checkout / ".venv").mkdir()
    result = run_make(checkout, target, f"PYTHON={checkout / 'missing'}")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert f"uv python install {PYTHON_VERSION}" in line
    assert (checkout / ".venv").exists()


def test_a_venv_without_a_supported_interpreter_is_recreated_once(checkout):
    venv = checkout / ".venv"
    (venv / "bin").mkdir(parents=True)
    (venv / "bin" / "python").symlink_to(checkout / "uninstalled")
    for name in ("pyvenv.cfg", ".test"):
        (venv / name).touch()
    arguments = ".venv/pyvenv.cfg", f"PYTHON={sys.executable}"

    assert run_make(checkout, *arguments).returncode == 0
    assert not (venv / ".test").exists()
    version = subprocess.check_output([venv / "bin" / "python", "--version"], text=True)
    assert version.startswith(f"Python {PYTHON_VERSION}.")

    (venv / ".test").touch()
    assert run_make(checkout, *arguments).returncode == 0
    assert (venv / ".test").exists()
