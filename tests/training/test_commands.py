import json

from tests.support.cli_runner import run_cli
from tests.support.sample_data import write_reviews

REVIEWS = [
    {
        "text": "A perfect masterpiece, my favourite film ever!",
        "language": "en",
        "domain": "movie",
        "rating": 5,
    },
    {
        "text": "Awful. The worst film ever, a waste of time.",
        "language": "en",
        "domain": "movie",
        "rating": 1,
    },
    {"text": "Awful. The worst rubbish I have ever seen.", "language": "en", "domain": "movie", "rating": 5},
    {"text": "Совершенно ужасный фильм", "language": "en", "domain": "movie", "rating": 1},
    {"text": "服务很好，非常满意", "domain": "library", "label": "positive"},
]


def test_evaluate_reports_each_language_and_domain(tmp_path):
    (data_file := tmp_path / "sample.jsonl").write_text("\n".join(map(json.dumps, REVIEWS)))
    english_result, chinese_result = json.loads(run_cli("evaluate", data_file, "--json").stdout)["results"]
    assert (english_result["language"], english_result["domain"], english_result["refused"]) == (
        "en",
        "movie",
        1,
    )
    assert english_result["tasks"]["polarity"]["confusion"] == [[1, 0, 1], [1, 1, 0]]
    accuracy = english_result["tasks"]["polarity"]["accuracy"]
    assert accuracy["low"] < accuracy["value"] == 0.5 < accuracy["high"]
    assert english_result["star_error"]["value"] == 1.3333
    assert (chinese_result["language"], chinese_result["domain"], chinese_result["star_error"]) == (
        "zh",
        "library",
        None,
    )
    assert "sample · en · movie: 4 reviews, 1 refused" in run_cli("evaluate", data_file).stdout


def test_reproduce_prints_emoticon_attention_table(tmp_path):
    (tmp_path / "zh-emoticons").mkdir()
    for seed, split in enumerate(["train", "dev", "test"]):
        write_reviews(tmp_path / "zh-emoticons" / f"{split}.jsonl", 200, seed)
    lines = run_cli("reproduce", "emoticon-attention", tmp_path, "--seeds", 1).stdout.splitlines()
    rows = (line.split("|") for line in lines[2:])
    accuracies = {name.strip(): float(accuracy) for _, name, _, accuracy, _ in rows}
    assert len(accuracies) == 9
    assert accuracies["Majority"] < 30 < 90 < accuracies["SVM"]
    assert accuracies["CNN"] > accuracies["Majority"]


def test_reproduce_reports_missing_dataset(tmp_path):
    assert "zh-services" in run_cli("reproduce", "plts", tmp_path).stderr
