"""CPU time to decode, score and encode a review in Avro and JSON: `python -m benchmarks.formats DATA`."""

import json
import sys
import time
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

from benchmarks.speed.reviews import BenchmarkReviews
from reviewpulse.config.connection import ConnectionConfig
from reviewpulse.config.input_format import InputFormat
from reviewpulse.config.schema_registry import RegistryConfig
from reviewpulse.config.service import ServiceConfig, WorkerConfig
from reviewpulse.config.topics import TopicConfig
from reviewpulse.decoding.decoder import Decoder
from reviewpulse.kafka.admin import build_topic_configs
from reviewpulse.kafka.types import TopicInfo
from reviewpulse.process import configure_process
from reviewpulse.scoring.scorer import Scorer
from reviewpulse.service.factory import create_avro_codecs
from reviewpulse.service.pipeline import AvroCodecs, Pipeline
from tests.support.fake_schema_registry import FakeSchemaRegistry, make_record_schema


def main(data_directory: Path) -> None:
    configure_process()
    rows = BenchmarkReviews(data_directory).mixed_short[:2000]
    topics, score_reviews = TopicConfig(), Scorer.load().score_reviews
    topic_infos = {name: TopicInfo(name, 6, 1 << 22) for name in build_topic_configs(topics)}
    record_metadata = {
        "topic": topics.topics[0],
        "partition": 0,
        "offset": 0,
        "timestamp": 0,
        "key": b"k",
        "headers": [],
    }
    with FakeSchemaRegistry() as registry:
        schema = make_record_schema(id="string", domain="string", rating=["null", "double"])
        avro_values = list(map(registry.create_serializer(schema, topics.topics[0]), rows))
        json_values = [json.dumps(row, ensure_ascii=False).encode() for row in rows]
        registry_config = RegistryConfig(schema_registry=registry.url)
        service_config = ServiceConfig(output_format="avro")
        avro_codecs = create_avro_codecs(
            WorkerConfig(service_config, ConnectionConfig(), topics, InputFormat(), registry_config)
        )
        cases = {
            "JSON to JSON": (json_values, AvroCodecs()),
            "Avro to JSON": (avro_values, AvroCodecs(avro_codecs.deserializer)),
            "Avro to Avro": (avro_values, avro_codecs),
        }
        durations_by_case = defaultdict(list)
        for _ in range(9):
            for case_name, (values, codecs) in cases.items():
                pipeline = Pipeline(Decoder(), score_reviews, topics, topic_infos, codecs)
                records = [SimpleNamespace(value=value, **record_metadata) for value in values]
                start_time = time.process_time()
                pipeline.process_records(records)
                durations_by_case[case_name].append((time.process_time() - start_time) / len(rows))
    baseline_seconds = min(durations_by_case["JSON to JSON"])
    for case_name, durations in durations_by_case.items():
        print(f"{case_name}  {min(durations) * 1e6:.0f} µs  {min(durations) / baseline_seconds:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
