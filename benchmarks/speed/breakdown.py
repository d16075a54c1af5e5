"""Profiles the Scorer by stage. It makes few Python calls, so the profiler's overhead is small."""

import cProfile
import gc
import pstats
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.reviews import BenchmarkReviews
from reviewpulse import Scorer
from reviewpulse.decoding.decoder import decode_object

_BATCH_SIZE = 2000


def profile_stages(reviews: BenchmarkReviews) -> Iterator[list[str]]:
    scorer, decoded_reviews = Scorer.load(), [decode_object(row, 0) for row in reviews.mixed_short]
    scorer.score_reviews(decoded_reviews[:_BATCH_SIZE])
    gc.freeze()
    with cProfile.Profile() as profile:
        for start in range(_BATCH_SIZE, len(decoded_reviews), _BATCH_SIZE):
            scorer.score_reviews(decoded_reviews[start : start + _BATCH_SIZE])
    cumulative_seconds = {
        f"{Path(file_name).stem}.{function_name}": statistics[3]
        for (file_name, _, function_name), statistics in pstats.Stats(profile).stats.items()
    }

    def sum_seconds(*function_names: str) -> float:
        return sum(cumulative_seconds[name] for name in function_names)

    total_seconds = sum_seconds("scorer.score_reviews")
    inference_seconds = sum_seconds("inference.run_inference")
    network_seconds = sum_seconds("network.predict_outputs", "batching.__init__")
    forward_seconds = sum_seconds("network.run_forward_pass")
    tokenizer_seconds = sum_seconds("tokenizer.tokenize_texts")
    lookup_seconds = sum_seconds("vocabulary.lookup_ids", "vocabulary.resolve_unknown_ids")
    remaining_seconds = inference_seconds - network_seconds - tokenizer_seconds - lookup_seconds
    seconds_by_stage = {
        "The network, in ONNX Runtime": forward_seconds,
        "Padding and unpadding": network_seconds - forward_seconds,
        "Tokenization": tokenizer_seconds,
        "Vocabulary lookup and spelling correction": lookup_seconds,
        "PLTS, n-grams, aspects and language detection": remaining_seconds,
        "Building the records": total_seconds - inference_seconds,
    }
    yield ["Stage", "Share of scoring time"]
    for stage, seconds in seconds_by_stage.items():
        yield [stage, f"{seconds / total_seconds:.0%}"]
