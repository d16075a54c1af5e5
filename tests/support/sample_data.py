"""Synthetic reviews on which a small model can be trained in seconds."""

import json
import random

from reviewpulse_training.data.reviews import LabelledReview

_WORDS_BY_LANGUAGE = {
    "en": {
        "movie": ["film", "plot", "cast", "ending"],
        "library": ["library", "staff", "shelves", "wifi"],
        1: ["awful", "terrible"],
        2: ["dull", "poor"],
        3: ["average", "okay"],
        4: ["good", "nice"],
        5: ["wonderful", "superb"],
    },
    "zh": {
        "movie": ["电影", "剧情", "演员", "结局"],
        "library": ["图书馆", "馆员", "藏书", "网络"],
        1: ["垃圾", "糟糕"],
        2: ["无聊", "失望"],
        3: ["一般", "普通"],
        4: ["不错", "喜欢"],
        5: ["完美", "精彩"],
    },
}
_EMOTICON_BY_STARS = {1: ":(", 2: ":(", 3: "", 4: ":)", 5: ":)"}


def generate_reviews(count, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        language, domain, stars = (
            rng.choice(["en", "zh"]),
            rng.choice(["movie", "library"]),
            rng.randint(1, 5),
        )
        words = _WORDS_BY_LANGUAGE[language]
        template = "the {} was {}" if language == "en" else "{}很{}"
        clauses = [
            template.format(rng.choice(words[domain]), rng.choice(words[stars]))
            for _ in range(rng.randint(1, 3))
        ]
        text = f"{', '.join(clauses)} {rng.choice(['', _EMOTICON_BY_STARS[stars]])}".strip()
        yield {"text": text, "language": language, "domain": domain, "rating": stars}


def make_datasets(count=1500):
    """Return the training and development splits, each as a mapping from dataset name to reviews."""
    rows = [LabelledReview(**review) for review in generate_reviews(count)]
    return {"tiny": rows[count // 10 :]}, {"tiny": rows[: count // 10]}


def write_reviews(path, count=1500, seed=0):
    path.write_text("".join(json.dumps(review) + "\n" for review in generate_reviews(count, seed)))
    return path
