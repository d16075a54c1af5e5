import json

from tests.support.cli_runner import run_cli


def test_demo_streams_both_languages_and_deletes_broker_data(tmp_path):
    result = run_cli("demo", "--count", 18, env={"TMPDIR": str(tmp_path)})
    assert result.returncode == 0, result.stderr
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(records) == 18
    assert {record["language"] for record in records} == {"en", "zh"}
    assert {record["source"]["topic"] for record in records} == {"reviews.movie", "reviews.library"}
    assert not list(tmp_path.glob("reviewpulse-kafka-*"))
