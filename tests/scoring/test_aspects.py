import json

import pytest

from reviewpulse import Scorer
from reviewpulse.errors import UserError
from tests.support.cli_runner import run_cli


def get_mentions(text, domain, **options):
    (record,) = Scorer.load(**options).score([{"text": text, "domain": domain}])
    return [
        (mention["aspect"], mention["label"], text[mention["start"] : mention["end"]])
        for mention in record["aspects"]
    ]


def test_mention_has_label_and_clause_span():
    assert get_mentions("  Kind librarians, but the printers are always broken :(", "library") == [
        ("staff", "positive", "Kind librarians,"),
        ("technology", "negative", "but the printers are always broken :("),
    ]
    assert get_mentions("配樂很動聽，可惜劇本太爛", "movie") == [
        ("sound", "positive", "配樂很動聽，"),
        ("plot", "negative", "可惜劇本太爛"),
    ]


def test_aspects_are_restricted_to_review_domain():
    assert {name for name, _, _ in get_mentions("Rude staff and superb acting", "movie")} == {"acting"}


def test_custom_aspect_is_detected_by_seed_words():
    custom_aspects = {"cafe": ["coffee", "pastry", "hot chocolate", "咖啡"]}
    text = "The pastries are delicious. Awful Hot Chocolate. Coffeehouse next door. 咖啡厅太差了"
    assert [
        mention for mention in get_mentions(text, "library", aspects=custom_aspects) if mention[0] == "cafe"
    ] == [
        ("cafe", "positive", "The pastries are delicious."),
        ("cafe", "negative", "Awful Hot Chocolate."),
        ("cafe", "negative", "咖啡厅太差了"),
    ]


@pytest.mark.parametrize(
    "custom_aspects", [{"staff": ["desk"]}, {"cafe": []}, {"cafe": "coffee"}, {"cafe": [" "]}, {"": ["a"]}]
)
def test_invalid_custom_aspect_raises_user_error(custom_aspects):
    with pytest.raises(UserError):
        Scorer.load(aspects=custom_aspects)


def test_custom_aspects_are_loaded_from_flag_or_config_file(tmp_path):
    (config_path := tmp_path / "settings.toml").write_text('[aspects]\ncafe = ["tea", "coffee"]\n')
    for arguments in (["--aspects", "cafe=tea|coffee"], ["--config", config_path]):
        record = json.loads(run_cli("score", "--text", "Wonderful coffee", *arguments).stdout)
        assert ("cafe", "positive") in [
            (mention["aspect"], mention["label"]) for mention in record["aspects"]
        ]
