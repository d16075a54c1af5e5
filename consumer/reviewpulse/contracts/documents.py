"""The file name and text of each published contract."""

import json
from typing import Literal, NamedTuple

from reviewpulse.contracts.asyncapi import build_asyncapi_document
from reviewpulse.contracts.avro_schema import build_avro_schema
from reviewpulse.contracts.json_schema import JsonObject, build_json_schema
from reviewpulse.contracts.wire_types import DeadLetterHeaders, ReviewInput
from reviewpulse.schema.records import Refusal, SentimentRecord

ContractName = Literal["review", "sentiment", "error-line", "dead-letter-headers", "asyncapi", "avro"]


class ContractFile(NamedTuple):
    file_name: str
    text: str


def generate_contracts() -> dict[ContractName, ContractFile]:
    documents: dict[ContractName, tuple[str, JsonObject]] = {
        "review": ("review.schema.json", build_json_schema(ReviewInput)),
        "sentiment": ("sentiment.schema.json", build_json_schema(SentimentRecord)),
        "error-line": ("error-line.schema.json", build_json_schema(Refusal)),
        "dead-letter-headers": ("dead-letter-headers.schema.json", build_json_schema(DeadLetterHeaders)),
        "asyncapi": ("asyncapi.json", build_asyncapi_document()),
        "avro": ("sentiment.avsc", build_avro_schema()),
    }
    return {
        name: ContractFile(file_name, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
        for name, (file_name, document) in documents.items()
    }
