"""Add sentiment columns to a data frame: python examples/data_frame.py"""

import pandas as pd

from reviewpulse import Scorer

frame = pd.DataFrame(
    {
        "branch": ["Central", "Central", "Harbour", "Harbour"],
        "comment": ["The staff are kind and helpful :)", None, "The wifi is useless.", "馆员态度很差"],
    }
)

scorer = Scorer.load()
frame = frame.assign(**scorer.score_columns(frame["comment"]))

print(frame[["comment", "sentiment_label", "sentiment_blamed", "sentiment_error"]].to_string())
print(frame.groupby("branch")["sentiment_score"].mean())
