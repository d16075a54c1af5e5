"""A temporary Apache Kafka broker on localhost, for the demo, the tests and the benchmarks."""
