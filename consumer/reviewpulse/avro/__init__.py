"""Avro serialization and deserialization through a Confluent Schema Registry."""
