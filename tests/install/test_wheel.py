import json
import shlex
import sys
import tarfile
import zipfile

from tests.support.external_tools import REPOSITORY_ROOT

TYPED_PROGRAM = """
from typing import Literal, assert_type

import reviewpulse
from reviewpulse import Refused, Scored, Scorer, UserError

for result in Scorer.load().score(["good", None, float("nan"), {"text": "bad", "id": 1}]):
    if "error" in result:
        assert_type(result, Refused)
        assert_type(result["error"]["detail"], str)
    else:
        assert_type(result, Scored)
        assert_type(result["sentiment"]["label"], Literal["negative", "neutral", "positive"])
        assert_type(result["aspects"][0]["start"], int)
        result["sentimnet"]  # type: ignore[typeddict-item]
reviewpulse.Scorre  # type: ignore[attr-defined]
assert_type(UserError("x"), UserError)
"""


def test_wheel_scores_both_languages(installation):
    (installation.directory / "reviews.jsonl").write_text(
        '{"text": "A superb film"}\n{"text": "太难看了"}\n', "utf-8"
    )
    lines = installation.check_output("reviewpulse", "score", "reviews.jsonl").splitlines()
    assert [json.loads(line)["sentiment"]["label"] for line in lines] == ["positive", "negative"]


def test_demo_runs_after_printed_install_command(installation):
    result = installation.run_command("reviewpulse", "demo")
    assert result.returncode == 1
    install_command = shlex.split(result.stderr.partition("Run: ")[2])
    assert install_command[-1].startswith("reviewpulse[demo] @ file://")
    installation.check_output(*install_command)
    lines = installation.check_output("reviewpulse", "demo", "--count", "3").splitlines()
    assert [json.loads(line)["schema"] for line in lines] == [1, 1, 1]


def test_public_api_is_typed_under_strict_mypy(installation):
    (installation.directory / "program.py").write_text(TYPED_PROGRAM)
    mypy_command = [sys.executable, "-m", "mypy", "--strict", "--python-executable", installation.python]
    assert "Success" in installation.check_output(*mypy_command, "program.py")


def test_wheel_contains_all_package_files_and_license_files(distributions):
    with zipfile.ZipFile(distributions[1]) as wheel:
        names = set(wheel.namelist())
    metadata_names = {name for name in names if ".dist-info/" in name}
    assert {"LICENSE", "NOTICE"} <= {name.rpartition("/")[2] for name in metadata_names}
    assert names - metadata_names == {
        path.relative_to(REPOSITORY_ROOT / source_directory).as_posix()
        for source_directory in ("consumer", "training", "export")
        for path in (REPOSITORY_ROOT / source_directory).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_sdist_contains_model_card_and_notice(distributions):
    with tarfile.open(distributions[0]) as sdist:
        assert {"docs/model-card.md", "NOTICE"} <= {name.partition("/")[2] for name in sdist.getnames()}
