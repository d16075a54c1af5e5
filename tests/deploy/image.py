"""Executes deploy/Dockerfile without Docker. A stage is a directory, and this Python is the base image."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from string import Template

from docker.utils.build import exclude_paths
from dockerfile_parse import DockerfileParser

from tests.support.cli_runner import build_environment
from tests.support.external_tools import DEPLOY_DIRECTORY, REPOSITORY_ROOT

_ABSOLUTE_PATH_PATTERN = re.compile(r"(?<![^\s=:])/(?=\w)")
_BASE_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])


def list_build_context(directory):
    """Return the files that Docker would send to the builder."""
    lines = (REPOSITORY_ROOT / ".dockerignore").read_text().splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]
    return {path for path in exclude_paths(str(directory), patterns) if (directory / path).is_file()}


class BuildStage:
    def __init__(self, root):
        self.root = self.workdir = root
        self.env = {"PATH": _BASE_PATH}
        self.instructions = {}
        for directory in ("home", "tmp"):
            (root / directory).mkdir(parents=True)

    def rebase_paths(self, template):
        return _ABSOLUTE_PATH_PATTERN.sub(f"{self.root}/", template)

    def get_modification_times(self):
        """Include directories, whose times also reveal a file that was created and then deleted."""
        return {path: path.lstat().st_mtime_ns for path in [self.root, *self.root.rglob("*")]}

    def _build_process_options(self, env):
        isolated_directories = {"HOME": str(self.root / "home"), "TMPDIR": str(self.root / "tmp")}
        return {"cwd": self.workdir, "env": isolated_directories | self.env | env}

    def run_command(self, command, env):
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", **self._build_process_options(env)
        )

    @contextmanager
    def start_process(self, command, env, log_path):
        with (
            log_path.open("wb") as log_file,
            subprocess.Popen(
                command, stderr=log_file, start_new_session=True, **self._build_process_options(env)
            ) as process,
        ):
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                print(log_path.read_text("utf-8"), file=sys.stderr)

    def get_command(self, *instruction_names):
        """Return the instructions' arguments. They must use exec form for SIGTERM to reach the program."""
        values = [self.instructions[name] for name in instruction_names]
        return [argument for value in values for argument in json.loads(value[value.index("[") :])]


def build_image(directory):
    """Return the final stage. An unsupported instruction raises an error, so none is silently skipped."""
    stages = {}
    with (DEPLOY_DIRECTORY / "Dockerfile").open("rb") as file:
        steps = DockerfileParser(fileobj=file).structure
    for step in steps:
        name, value = step["instruction"], step["value"]
        match name, [] if name == "COMMENT" else shlex.split(value):
            case "COMMENT", _:
                pass
            case "FROM", [*_, alias]:
                stage = stages[alias] = BuildStage(directory / str(len(stages)))
            case "WORKDIR", [path]:
                stage.workdir = Path(stage.rebase_paths(path))
                stage.workdir.mkdir(parents=True)
            case "COPY", [".", "."]:
                for path in list_build_context(REPOSITORY_ROOT):
                    (stage.workdir / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(REPOSITORY_ROOT / path, stage.workdir / path)
            case "COPY", [from_flag, source, target]:
                _move_and_link(
                    stages[from_flag.removeprefix("--from=")].rebase_paths(source), stage.rebase_paths(target)
                )
            case "RUN", _:
                # pip reads its index URL from the developer's environment.
                env = build_environment(stage.env)
                subprocess.run(stage.rebase_paths(value), shell=True, check=True, cwd=stage.workdir, env=env)
            case "ENV", assignments:
                for key, _, template in (assignment.partition("=") for assignment in assignments):
                    stage.env[key] = Template(stage.rebase_paths(template)).substitute(stage.env)
            case "USER" | "EXPOSE" | "HEALTHCHECK" | "ENTRYPOINT" | "CMD", _:
                stage.instructions[name] = value
            case _:
                raise AssertionError(f"Unsupported Dockerfile instruction: {name} {value}")
    for previous_stage in list(stages.values())[:-1]:
        shutil.rmtree(previous_stage.root / "src")
    return stage


def _move_and_link(source, target):
    """Leave a symlink at `source`, because the scripts' shebang lines refer to the first stage."""
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    Path(source).rename(target)
    Path(source).symlink_to(target)
