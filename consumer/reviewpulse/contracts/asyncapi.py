"""The AsyncAPI document of the service, with its default topics."""

from reviewpulse.config.topics import TopicConfig
from reviewpulse.contracts.json_schema import JsonObject, build_definitions
from reviewpulse.contracts.wire_types import DeadLetterHeaders, ReviewInput
from reviewpulse.schema.records import DOMAINS, SCHEMA_VERSION, SentimentRecord

_REFERENCE_PREFIX = "#/components/schemas"


def build_asyncapi_document() -> JsonObject:
    topic_config = TopicConfig()
    tombstone = {"summary": "Erases the review with this key.", "payload": {"type": "null"}}
    review = {"payload": {"$ref": f"{_REFERENCE_PREFIX}/ReviewInput"}}
    record = {
        "summary": "Has its input's key and headers.",
        "payload": {"$ref": f"{_REFERENCE_PREFIX}/SentimentRecord"},
    }
    dead_letter = {
        "summary": "An input that has no score, with its own key, value and headers.",
        "contentType": "application/octet-stream",
        "headers": {"$ref": f"{_REFERENCE_PREFIX}/DeadLetterHeaders"},
    }
    channels = [
        *(
            ("receive", f"{domain}Reviews", topic, {"review": review, "tombstone": tombstone})
            for domain, topic in zip(DOMAINS, topic_config.topics, strict=True)
        ),
        ("send", "sentiment", topic_config.output_topic, {"record": record, "tombstone": tombstone}),
        ("send", "deadLetters", topic_config.dead_letter_topic, {"deadLetter": dead_letter}),
    ]
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "ReviewPulse",
            "version": str(SCHEMA_VERSION),
            "description": "Each input produces exactly one sentiment record, dead letter or tombstone. "
            "Read the outputs with isolation.level=read_committed.",
        },
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "127.0.0.1:9092", "protocol": "kafka"}},
        "channels": {name: {"address": topic, "messages": messages} for _, name, topic, messages in channels},
        "operations": {
            name: {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
            for action, name, *_ in channels
        },
        "components": {
            "schemas": build_definitions(
                ReviewInput, SentimentRecord, DeadLetterHeaders, reference_prefix=_REFERENCE_PREFIX
            )
        },
    }
