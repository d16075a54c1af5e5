"""Publish reviews to a topic: python examples/producer.py localhost:9092 reviews.library"""

import json
import sys

from kafka import KafkaProducer

REVIEWS = [
    {"id": "r-1", "item": "Central", "text": "The staff are kind and helpful :)"},
    {"id": "r-2", "item": "Harbour", "text": "馆员态度很差"},
]

brokers, topic = sys.argv[1:]
producer = KafkaProducer(bootstrap_servers=brokers, acks="all", enable_idempotence=True)
# The sentiment record has the same key, and the service forwards a later tombstone with that key.
futures = [producer.send(topic, json.dumps(review).encode(), review["id"].encode()) for review in REVIEWS]
for future in futures:
    future.get(timeout=60)  # Raises if the broker did not acknowledge the record.
producer.close()
