"""CPU time and memory for one review, up to the size limit: `python -m benchmarks.limits`."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

import msgspec

from reviewpulse import Scorer
from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES, Decoder
from reviewpulse.schema.records import Review

REVIEW_SIZES = (300, 3000, MAX_REVIEW_BYTES // 10, MAX_REVIEW_BYTES, MAX_REVIEW_BYTES + 100)
TEXT_PATTERNS = (
    *(
        "The staff were kind, but the room was noisy. ",
        "剧情很精彩，就是节奏有点慢。",
        "a",
        "好",
        "😂",
        "👩\u200d",
    ),
    *(":)", ":(", "(", "(^", "[", "www.", "<a b=", "&amp;", "a,", "not ", "staff. ", "xqzjk ", "1."),
)


def measure_pattern(pattern: str) -> str:
    """Must run in a new process for each pattern, because `ru_maxrss` never decreases."""
    scorer, decoder = Scorer.load(), Decoder()
    scorer.score(["Warm up. " * 400, "热身" * 400])
    initial_rss, cells = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, []
    for size in REVIEW_SIZES:
        text = pattern * ((size - 30) // len(pattern.encode()))
        value = msgspec.json.encode({"text": text, "language": "en" if pattern.isascii() else "zh"})
        start_time = time.process_time()
        review = decoder.decode(value, 1)
        msgspec.json.encode(scorer.score_reviews([review]) if isinstance(review, Review) else review)
        cpu_seconds = time.process_time() - start_time
        added_mebibytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - initial_rss) // 1024
        cells.append(f"{cpu_seconds * 1000:7.1f} ms {added_mebibytes:3} MiB")
    return f"{' '.join(cells)}  {pattern[:9]!r}"


if __name__ == "__main__":
    print(" ".join(f"{size:12,} bytes" for size in REVIEW_SIZES))
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(measure_pattern, TEXT_PATTERNS):
            print(line, flush=True)
