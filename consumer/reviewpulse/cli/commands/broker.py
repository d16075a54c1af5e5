"""`reviewpulse broker`."""

from contextlib import suppress

from reviewpulse.cli.options import MavenRepositoryOption, PortOption


def run_broker(*, port: PortOption = 9092, maven_repository: MavenRepositoryOption = None) -> None:
    """Run an empty Apache Kafka broker on localhost. Its data is deleted when it stops.

    Parameters
    ----------
    port
        Port to listen on, at 127.0.0.1. 0 selects a free port.
    """
    from reviewpulse.local_kafka.broker import LocalBroker

    with suppress(KeyboardInterrupt), LocalBroker(port, maven_repository=maven_repository) as broker:
        print(f"Kafka is ready at {broker.address}", flush=True)
        exit_status = broker.process.wait()
        raise broker.build_error(f"exited with status {exit_status}")
