"""Prints sample reviews indefinitely, for `reviewpulse send -`."""

import json
import random
import time
from importlib.resources import files
from pathlib import Path
from uuid import uuid4

REVIEWS_PER_SECOND = 10


def main() -> None:
    # The packaged samples have no rating, which the rating agreement panel requires.
    sample_files = (
        files("reviewpulse.cli.commands") / "samples.jsonl",
        Path(__file__).with_name("rated.jsonl"),
    )
    reviews = [
        json.loads(line) for sample_file in sample_files for line in sample_file.read_bytes().splitlines()
    ]
    while True:
        for review in random.choices(reviews, k=REVIEWS_PER_SECOND):
            # The ID is the Kafka key. Repeated keys would denote corrections, and leave partitions empty.
            print(json.dumps(review | {"id": uuid4().hex}), flush=True)
        time.sleep(1)


if __name__ == "__main__":
    main()
