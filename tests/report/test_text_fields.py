import pytest

from reviewpulse import Scorer
from reviewpulse.cli.commands.score import score_file
from reviewpulse.config.input_format import FileFormat
from reviewpulse.report.sources import load_file_entries

TITLE, TEXT = "Total waste of money", "Seen on Friday with a dreadful cast"


@pytest.mark.parametrize("name", ["input.csv", "scored.jsonl", "scored.csv"])
def test_evidence_indexes_the_title_joined_to_the_text(tmp_path, name):
    (path := tmp_path / "input.csv").write_text(f"Headline,Review\n{TITLE},{TEXT}\n")
    if name != path.name:
        score_file(path, output_path=tmp_path / name)
    scorer = Scorer.load()
    (entry,) = load_file_entries(tmp_path / name, FileFormat(), scorer.score_reviews, None).entries.values()
    (record,) = scorer.score([{"title": TITLE, "text": TEXT}], title_field="title")
    assert {span["field"] for span in record["evidence"]} == {"title", "text"}
    assert entry.text == f"{TITLE}\n{TEXT}"
    assert [entry.text[start:end] for start, end in entry.evidence] == [
        span["text"] for span in record["evidence"]
    ]
