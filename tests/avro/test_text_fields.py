import json
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import fastavro
import msgspec
import pytest

from reviewpulse import Scorer
from reviewpulse.avro.output_decoder import create_output_decoder
from reviewpulse.avro.registry_client import RegistryClient
from reviewpulse.avro.serializer import AvroSerializer
from reviewpulse.config.input_format import InputFormat
from reviewpulse.config.schema_registry import RegistryConfig
from reviewpulse.contracts.avro_schema import build_avro_schema
from reviewpulse.decoding.decoder import Decoder

RELEASE_SCHEMA = Path(__file__).parents[1] / "compatibility/data/release-0.1.0/contracts/sentiment.avsc"
REVIEW = (
    b'{"title": "Awful plot :(", "text": "Fine cast", "pros": "The staff", "cons": "Wifi :(", "other": []}'
)


@pytest.mark.parametrize(
    "input_format", [InputFormat(title_field="title"), InputFormat(answer_fields=("pros", "cons", "other"))]
)
def test_record_round_trips_and_opens_with_the_release_schema(registry, input_format):
    (record,) = Scorer.load().score_reviews([Decoder(input_format).decode(REVIEW, "a")])
    assert record.text_fields or (record.other_answers and record.refused_answers)
    config = RegistryConfig(schema_registry=registry.url)
    serializer = AvroSerializer(RegistryClient(config))
    serializer.register_schemas(["output"])
    value = serializer.serialize(record, "output")

    decoded_record = create_output_decoder(config)(
        SimpleNamespace(value=value, topic="output", timestamp=0, headers=[])
    )
    assert json.loads(decoded_record) == json.loads(msgspec.json.encode(record))
    release_schema = json.loads(RELEASE_SCHEMA.read_bytes())
    datum = fastavro.schemaless_reader(BytesIO(value[5:]), build_avro_schema(), release_schema)
    assert datum["sentiment"]["label"] == record.sentiment.label
