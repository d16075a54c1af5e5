from pathlib import Path

from reviewpulse.service.worker import SHUTDOWN_TIMEOUT_SECONDS
from tests.support.external_tools import DEPLOY_DIRECTORY
from tests.support.wait import wait_until


def test_ports_bind_to_loopback_and_grafana_login_is_disabled(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    grafana_environment = services["grafana"]["environment"]
    assert (
        grafana_environment["GF_AUTH_BASIC_ENABLED"],
        grafana_environment["GF_AUTH_DISABLE_LOGIN_FORM"],
    ) == ("false", "true")


def test_service_supports_scaling_and_graceful_shutdown(services):
    service = services["reviewpulse"]
    assert not service.keys() & {"ports", "container_name"}
    assert int(service["stop_grace_period"].removesuffix("s")) > SHUTDOWN_TIMEOUT_SECONDS


def test_clients_wait_for_kafka_and_use_an_advertised_listener(services):
    advertised_listeners = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"].split(",")
    for name in ("reviewpulse", "feed"):
        assert f"INTERNAL://{services[name]['environment']['REVIEWPULSE_BROKERS']}" in advertised_listeners
        assert services[name]["depends_on"]["kafka"]["condition"] == "service_healthy"


def test_every_bind_mount_directory_exists(services):
    mounts = [mount for service in services.values() for mount in service.get("volumes", [])]
    directories = [Path(mount["source"]) for mount in mounts if mount["type"] == "bind"]
    assert directories
    assert [directory for directory in directories if not directory.is_dir()] == []


def test_feed_sends_continuously_and_service_scores_its_reviews(
    services, image, kafka, deployment, container_environment, tmp_path
):
    feed_command = [
        argument.replace(" /feed/", f" {DEPLOY_DIRECTORY}/feed/")
        for argument in services["feed"]["entrypoint"]
    ]
    env = services["reviewpulse"]["environment"] | container_environment | {"REVIEWPULSE_METRICS_PORT": "0"}
    with (
        image.start_process(image.get_command("ENTRYPOINT", "CMD"), env, tmp_path / "service") as service,
        image.start_process(
            feed_command, services["feed"]["environment"] | container_environment, tmp_path / "feed"
        ) as sender,
    ):

        def poll_output_records():
            assert (service.poll(), sender.poll()) == (None, None)
            records = (
                kafka.read_records(deployment.output_topic)
                if deployment.output_topic in kafka.get_partition_counts()
                else []
            )
            return len(records) >= 40 and records

        records = wait_until(poll_output_records, "more records than there are samples")

    assert len({record.key for record in records}) == len(records)
    assert kafka.read_records(deployment.dead_letter_topic) == []
