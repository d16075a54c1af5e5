"""Builds sentiment records with fixed labels, and reads a page's data and tables."""

import csv
import gzip
import json
import re
from base64 import b64decode
from types import SimpleNamespace

from reviewpulse.config.input_format import InputFormat
from reviewpulse.report.record_reader import EmbeddedReviewDecoder
from reviewpulse.report.sources import load_topic_entries
from reviewpulse.schema.records import TOPICS


def make_mention(name, label, start=0, end=0, score=0, is_request=False):
    """`name` is a topic, or else an aspect."""
    mention = {"aspect": TOPICS.get(name, name), "label": label, "score": score, "start": start, "end": end}
    return mention | {"topic": name if name in TOPICS else None, "request": is_request}


def make_record(
    review_id,
    label="positive",
    text="Fine.",
    *,
    aspects=(),
    evidence=(),
    term_index=8,
    overrides=None,
    **review,
):
    """`aspects` are for `make_mention`, `evidence` is (start, end), `overrides` are record fields."""
    return {
        "schema": 1,
        "id": review_id,
        "review": review if text is None else {"text": text, **review},
        "domain": "library",
        "language": "en",
        "sentiment": {"label": label, "score": 0, "confidence": 0.9, "mixed": False},
        "stars": {"value": 3, "expected": 3, "probabilities": [0, 0, 1, 0, 0]},
        "plts": {
            "terms": [int(index == term_index) for index in range(17)],
            **{"negative": 0, "neutral": 1, "positive": 0, "label": "positive"},
        },
        "network": {"score": 0},
        "aspects": [make_mention(*arguments) for arguments in aspects],
        "emoticons": [],
        "evidence": [{"text": "", "start": start, "end": end, "weight": 0.3} for start, end in evidence],
        "words": {"total": 1, "unknown": 0},
        "truncated": False,
        "model": "test-model",
    } | (overrides or {})


def collect_records(records):
    """Read `records` as an output topic in which each key is the record's ID."""
    messages = (
        SimpleNamespace(
            topic="out", key=str(record["id"]).encode(), value=json.dumps(record).encode(), timestamp=index
        )
        for index, record in enumerate(records)
    )
    return load_topic_entries(messages, EmbeddedReviewDecoder(InputFormat()))


def read_page_data(path):
    (encoded_data,) = re.findall(r'<script id="data"[^>]*>([^<]*)<', path.read_text("utf-8"))
    return json.loads(gzip.decompress(b64decode(encoded_data)))


def get_table_cells(page, section_id):
    """Return the text of each cell, without the definitions and counts that are set in <small>."""
    return page.locator(f"#{section_id} tbody tr").evaluate_all(
        """rows => rows.map(row => [...row.cells].map(cell => [...cell.childNodes]
            .filter(node => node.nodeName !== "SMALL").map(node => node.textContent).join("").trim()))"""
    )


def download_csv(page, button_id):
    with page.expect_download() as download:
        page.click(f"#{button_id}")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
