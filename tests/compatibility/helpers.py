"""Fixture loading, subset comparison and CLI invocation. Imports no ReviewPulse module."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

RELEASE_DIRECTORY = Path(__file__).parent / "data" / "release-0.1.0"
CLI_COMMAND = (sys.executable, "-m", "reviewpulse")
TIMEOUT_SECONDS = 120
# Records have at most three decimals, and the last digit can differ between CPUs.
FLOAT_TOLERANCE = 0.0021


def load_json(path):
    """Load `path`, which is absolute or relative to RELEASE_DIRECTORY."""
    return json.loads((RELEASE_DIRECTORY / path).read_bytes())


def load_json_lines(path):
    return parse_json_lines((RELEASE_DIRECTORY / path).read_text("utf-8"))


def parse_json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def assert_subset(expected, actual, path="$"):
    """Assert that `actual` has every key and value of `expected`. Objects may have additional keys."""
    if isinstance(expected, dict):
        assert isinstance(actual, dict), f"{path} is {actual!r}; expected an object"
        for key, value in expected.items():
            assert key in actual, f"{path}.{key} is missing; the keys are {list(actual)}"
            if key == "detail":  # The wording of an error message is not part of the format.
                assert isinstance(actual[key], str), f"{path}.detail is {actual[key]!r}; expected a string"
            else:
                assert_subset(value, actual[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), f"{path} has length {len(actual)}; expected {len(expected)}"
        for index, value in enumerate(expected):
            assert_subset(value, actual[index], f"{path}[{index}]")
    else:
        if isinstance(expected, float):
            expected = pytest.approx(expected, abs=FLOAT_TOLERANCE)
        assert actual == expected, f"{path} is {actual!r}; expected {expected!r}"


def list_key_paths(value, path="$"):
    """Return the path of every object key in `value`, without array indices."""
    if isinstance(value, dict):
        children = {f"{path}.{key}": child for key, child in value.items()}
        return set(children).union(*(list_key_paths(child, name) for name, child in children.items()))
    if isinstance(value, list):
        return set().union(*(list_key_paths(child, f"{path}[]") for child in value))
    return set()


def build_environment(variables=None):
    inherited_variables = {
        name: value for name, value in os.environ.items() if not name.startswith("REVIEWPULSE_")
    }
    # COLUMNS prevents --help from wrapping long flag names.
    return inherited_variables | {"COLUMNS": "1000", "OMP_NUM_THREADS": "1"} | (variables or {})


def run_cli(*arguments, variables=None, expected_status=0):
    """Run the CLI in a subprocess, and return its standard output."""
    result = subprocess.run(
        [*CLI_COMMAND, *map(str, arguments)],
        env=build_environment(variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
    )
    assert result.returncode == expected_status, f"{arguments} returned {result.returncode}:\n{result.stderr}"
    return result.stdout


def read_command_options(command):
    """Return the flags of `command`, and a `--flag=value` entry for each choice, from its --help."""
    options = set()
    for line in run_cli(*command.split(), "--help").splitlines():
        if declaration := re.match(r"│[ *]+(?:[A-Z_-]+ +)?((?:--[a-z0-9-]+ +)*)", line):
            flags = declaration[1].split()
            options.update(flags)
            if choices := re.search(r"\[choices: ([^]]+)]", line):
                options.update(f"{flags[0] if flags else ''}={value}" for value in choices[1].split(", "))
    return options
