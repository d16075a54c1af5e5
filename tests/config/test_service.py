import pytest

from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.service import ServiceConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.errors import UserError


@pytest.mark.parametrize(
    ("topic", "domain"),
    [("city.Library-reviews", "library"), ("reviews.movie", "movie"), ("movie_library", None), ("all", None)],
)
def test_topic_name_determines_domain(topic, domain):
    assert TopicConfig().get_domain(topic) == domain
    assert TopicConfig(domain="library").get_domain(topic) == (domain or "library")


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ({"output_topic": "reviews.{domain}"}, "can be only one of"),
        ({"dead_letter_topic": "reviews.sentiment"}, "can be only one of"),
        ({"output_topic": "out.{language}"}, "not a topic name"),
        ({"topics": ()}, "at least one topic"),
    ],
)
def test_invalid_topic_settings_are_rejected(settings, expected_message):
    with pytest.raises(UserError, match=expected_message):
        TopicConfig(**settings)


@pytest.mark.parametrize("group", ["", " "])
def test_empty_group_name_is_rejected(group):
    with pytest.raises(UserError, match="--group is empty"):
        ServiceConfig(group=group)


@pytest.mark.parametrize("brokers", [(), ("http://kafka:9092",), ("kafka:99999",)])
def test_malformed_broker_address_is_rejected(brokers):
    with pytest.raises(UserError, match="HOST:PORT"):
        ConnectionConfig(brokers=brokers)
