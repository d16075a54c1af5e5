import json
from collections import Counter
from urllib.request import urlopen

from tests.support.kafka_client import make_review_record
from tests.support.metrics_client import get_base_url, get_metric_samples
from tests.support.wait import wait_until

FILM_TITLE = "Me, Myself & Them"
REVIEWS = [
    make_review_record("A wonderful film with a zxqvkw ending.", item=FILM_TITLE, rating=5),
    make_review_record("The acting was terrible.", item=FILM_TITLE, rating=5),
    make_review_record("剧情很精彩", item="not listed", rating=3),
    make_review_record("The coffee is awful. Please add more printers.", domain="library"),
]


def parse_series_names(exposition):
    return {line.rpartition(" ")[0] for line in exposition.splitlines() if "partition_lag{" not in line}


def test_metrics_match_the_records_and_exist_from_startup(kafka, deployment, tmp_path):
    config_file = tmp_path / "settings.toml"
    config_file.write_text(f'items = ["{FILM_TITLE}"]\n[aspects]\ncafe = ["coffee"]')
    service = deployment.start_service("--config", config_file)
    initial_exposition = urlopen(f"{get_base_url(service)}/metrics").read().decode()
    kafka.produce_records(deployment.movie_topic, REVIEWS)

    def sum_by_labels(name, *labels):
        totals = Counter()
        for sample in get_metric_samples(service, name):
            totals[tuple(sample.labels[label] for label in labels)] += sample.value
        return +totals

    wait_until(
        lambda: (
            sum_by_labels("item_reviews_total").total() == 2 and sum_by_labels("reviews_total").total() == 4
        ),
        "the reviews to be counted",
    )
    records = [record.json for record in kafka.read_records(deployment.output_topic)]
    assert sum_by_labels("item_reviews_total", "item", "label") == {
        (FILM_TITLE, "positive"): 1,
        (FILM_TITLE, "negative"): 1,
    }
    assert sum_by_labels("stars_total", "stars") == Counter(
        (str(record["stars"]["value"]),) for record in records
    )
    mention_counts = Counter(
        (mention["aspect"], mention["label"]) for record in records for mention in record["aspects"]
    )
    assert sum_by_labels("aspect_mentions_total", "aspect", "label") == mention_counts
    mentions = [mention for record in records for mention in record["aspects"] if mention["topic"]]
    assert mentions
    assert sum_by_labels("topic_mentions_total", "topic", "label") == Counter(
        (mention["topic"], mention["label"]) for mention in mentions
    )
    assert sum_by_labels("requests_total", "domain") == Counter(
        (record["domain"],) for record in records if record["sentiment"]["request"]
    )
    assert mention_counts["cafe", "negative"] == 1
    assert sum_by_labels("rating_agreement_total", "outcome") == {
        ("same",): 1,
        ("adjacent",): 1,
        ("opposite",): 1,
    }
    assert sum_by_labels("method_agreement_total", "outcome") == {("same",): 4}
    assert (
        sum_by_labels("words_total", "language")["en",],
        sum_by_labels("unknown_words_total").total(),
    ) == (19, 1)
    assert (
        abs(
            sum_by_labels("confidence_sum").total()
            - sum(record["sentiment"]["confidence"] for record in records)
        )
        < 1e-6
    )
    assert sum_by_labels("end_to_end_seconds_count").total() == 4
    assert sum_by_labels("rebalances_total").total() >= 1

    exposition = urlopen(f"{get_base_url(service)}/metrics").read().decode()
    assert parse_series_names(exposition) == parse_series_names(initial_exposition)
    assert service.stop() == 0
    assert {json.loads(line)["level"] for line in service.stderr.splitlines()} == {"INFO"}
