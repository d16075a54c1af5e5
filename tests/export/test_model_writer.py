import signal
import subprocess
import sys
from itertools import count

import msgspec

from reviewpulse.model.persistence import (
    DEFAULT_MODEL_DIRECTORY,
    MANIFEST_FILE,
    compute_checksum,
    read_model_directory,
)
from reviewpulse_export.model_writer import replace_model, validate_output_directory

FILE_NAMES = ["network.onnx", "tables.npz", "vocabulary.json"]
CRASH_SCRIPT = """
import itertools, os, pathlib, sys
from tests.export.test_model_writer import make_model, replace_model

new_model, step_counter = make_model(b"new"), itertools.count()

def kill_at_step(event, _):
    if event in ("open", "os.rename", "os.remove") and next(step_counter) == int(sys.argv[2]):
        os.kill(os.getpid(), 9)

sys.addaudithook(kill_at_step)
replace_model(pathlib.Path(sys.argv[1]), *new_model)
os._exit(0)
"""


def make_model(content):
    manifest = msgspec.json.decode((DEFAULT_MODEL_DIRECTORY / MANIFEST_FILE).read_bytes())
    manifest["sha256"] = dict.fromkeys(FILE_NAMES, compute_checksum(content))
    return dict.fromkeys(FILE_NAMES, content), msgspec.json.encode(manifest)


def test_sigkill_at_any_step_leaves_complete_model_and_next_export_deletes_staged_files(tmp_path):
    contents_after_crash = set()
    for step in count():
        validate_output_directory(tmp_path, {MANIFEST_FILE, *FILE_NAMES})
        replace_model(tmp_path, *make_model(b"old"))
        assert sorted(path.name for path in tmp_path.iterdir()) == [MANIFEST_FILE, *FILE_NAMES]
        command = [sys.executable, "-c", CRASH_SCRIPT, tmp_path, str(step)]
        exit_code = subprocess.run(command, cwd=__file__.rpartition("tests")[0]).returncode
        (content,) = set(read_model_directory(tmp_path)[1].values())
        if exit_code != -signal.SIGKILL:
            break
        contents_after_crash.add(content)
    assert (exit_code, content, contents_after_crash) == (0, b"new", {b"old", b"new"})
