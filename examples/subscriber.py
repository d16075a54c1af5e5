"""Print each sentiment record until Ctrl-C: python examples/subscriber.py localhost:9092 reviews.sentiment"""

import json
import sys
from contextlib import closing, suppress

from kafka import KafkaConsumer

from reviewpulse import Scored

brokers, topic = sys.argv[1:]
consumer = KafkaConsumer(
    topic,
    bootstrap_servers=brokers,
    # Otherwise records of aborted transactions are delivered too, which causes duplicates.
    isolation_level="read_committed",
    # Add a group_id to resume from the committed offsets.
    auto_offset_reset="earliest",
)
with closing(consumer), suppress(KeyboardInterrupt):
    for message in consumer:
        if message.value is None:
            print(message.key.decode(errors="replace"), "erased", flush=True)
            continue
        record: Scored = json.loads(message.value)
        print(record["id"], record["sentiment"]["label"], record["sentiment"]["score"], flush=True)
