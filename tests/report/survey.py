"""A synthetic library survey. `python -m tests.report.survey 3000` prints the input of docs/report.png."""

import json
import random
import sys
from datetime import date, timedelta

POSITIVE_TEXTS = [
    "The librarians are patient and always ready to help 😊",
    "A bright, quiet reading room with comfortable chairs.",
    "Wonderful range of new fiction.",
    "My daughter loves the Saturday story time!",
    "Late opening on Thursdays is really convenient.",
    "The wifi is fast and the printers are easy to use.",
    "The man at the desk was kind and found my book in a minute.",
]
NEGATIVE_TEXTS = [
    "The wifi keeps dropping :(",
    "Half of the computers are broken.",
    "The study area is noisy and far too cold.",
    "The printer jammed again and ate my money.",
    "The opening hours are useless if you work.",
    "The desk staff were rude to my father.",
    "The travel guides are torn and out of date.",
    "There is never a free seat after lunch.",
    "Please add more power sockets.",
    "You should open on Sundays.",
]
PRINTING_TEXTS = ["The new printers jam all the time.", "The new printers are slow and expensive."]
WIFI_TEXTS = ["The wifi is too slow upstairs.", "I cannot connect to the wifi."]
TOILET_TEXTS = ["The toilets are out of order again.", "The toilets were dirty and had no soap."]
NEUTRAL_TEXTS = [
    "It is okay, nothing special.",
    "An average branch, fine for picking up holds.",
    "还行吧，一般般。",
]
CHINESE_TEXTS = (
    ["馆员很热情，阅览室安静又干净👍", "藏书丰富，儿童活动也很精彩。", "环境舒适，借书很方便。"],
    ["自习室太吵了，空调也是坏的😡", "无线网总是连不上，太失望了。", "工作人员态度很差，再也不来了。"],
)
# Each branch's sampling weight, and its probability of a negative review.
BRANCHES = {
    "Central": (40, 0.2),
    "Riverside": (20, 0.42),
    "Hill Street": (14, 0.1),
    "东区分馆": (10, 0.22),
    "Old Town": (5, 0.33),
    "Harbour": (1.5, 0.2),
    "Book bus": (0.15, 0.7),
}


def generate_survey(review_count):
    rng = random.Random(7)
    for review_id in range(1, review_count + 1):
        (branch,) = rng.choices(list(BRANCHES), [weight for weight, _ in BRANCHES.values()])
        day_offset = rng.randrange(730)
        is_negative = rng.random() < BRANCHES[branch][1] + 0.25 * (330 < day_offset < 450) - 0.06 * (
            day_offset > 520
        )
        if rng.random() < 0.1:
            text = rng.choice(NEUTRAL_TEXTS)
        elif branch == "东区分馆":
            text = "".join(rng.sample(CHINESE_TEXTS[is_negative], 2))
        else:
            text = " ".join(rng.sample(NEGATIVE_TEXTS if is_negative else POSITIVE_TEXTS, rng.randint(1, 2)))
        # Planted differences: printing worsens, wifi improves, and Old Town has bad toilets.
        if branch != "东区分馆" and rng.random() < 0.08:
            text = rng.choice(PRINTING_TEXTS if day_offset > 365 else WIFI_TEXTS)
        elif rng.random() < (0.16 if branch == "Old Town" else 0.01):
            text = rng.choice(TOILET_TEXTS)
        review_date = date(2024, 1, 1) + timedelta(day_offset)
        yield {"id": review_id, "domain": "library", "item": branch, "date": str(review_date), "text": text}


if __name__ == "__main__":
    for review in generate_survey(int(sys.argv[1])):
        print(json.dumps(review))
