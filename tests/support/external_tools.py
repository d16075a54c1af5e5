"""Tools and schemas that `.ci/tools` installs. If one is missing, a test is skipped, or fails in CI."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.wait import TIMEOUT_SECONDS

REPOSITORY_ROOT = Path(__file__).parents[2]
DEPLOY_DIRECTORY = REPOSITORY_ROOT / "deploy"


def require_dependency(dependency, description):
    """Return `dependency` if it is truthy. Otherwise skip the test, or fail it in CI."""
    if not dependency:
        abort_test = pytest.fail if os.environ.get("CI") else pytest.skip
        abort_test(f"Requires {description}. Run `source .ci/tools` to install it.")
    return dependency


def run_tool(program, *arguments):
    """Run `program`, assert that it succeeds with an empty stderr, and return its stdout."""
    command = [require_dependency(shutil.which(program), program), *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def read_keda_file(relative_path):
    source_directory = require_dependency(os.environ.get("KEDA_SOURCE"), "KEDA's source in KEDA_SOURCE")
    return Path(source_directory, relative_path).read_text("utf-8")
