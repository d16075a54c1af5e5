from reviewpulse.local_kafka.broker import find_free_port
from tests.deploy.image import list_build_context
from tests.support.kafka_client import make_review_record
from tests.support.wait import TIMEOUT_SECONDS, wait_until


def test_image_scores_review_and_exits_cleanly_without_writing_files(
    image, kafka, deployment, container_environment, tmp_path
):
    initial_times, log_path = image.get_modification_times(), tmp_path / "log"
    env = container_environment | {"REVIEWPULSE_METRICS_PORT": str(find_free_port())}
    kafka.create_topic(deployment.movie_topic)
    kafka.produce_records(
        deployment.movie_topic, [make_review_record("A wonderful film, beautifully acted.", key="a")]
    )

    with image.start_process(image.get_command("ENTRYPOINT", "CMD"), env, log_path) as service:
        wait_until(lambda: service.poll() is not None or "as group" in log_path.read_text(), "the service")
        assert service.poll() is None
        deployment.wait_until_committed()
        assert image.run_command(image.get_command("HEALTHCHECK"), env).returncode == 0
        service.terminate()
        assert service.wait(TIMEOUT_SECONDS) == 0

    assert image.run_command(image.get_command("HEALTHCHECK"), env).returncode == 1
    assert [record.json["sentiment"]["label"] for record in kafka.read_records(deployment.output_topic)] == [
        "positive"
    ]
    assert "Serving metrics at http://0.0.0.0:" in log_path.read_text()
    assert image.get_modification_times() == initial_times


def test_image_excludes_training_libraries_and_runs_as_non_root(image):
    script = "import importlib.metadata as m; print(*m.packages_distributions())"
    installed_packages = set(image.run_command(["python", "-c", script], {}).stdout.split())
    assert {"reviewpulse", "onnxruntime", "fastavro"} <= installed_packages
    assert not installed_packages & {"torch", "sklearn", "nltk", "pip"}
    assert all(int(numeric_id) > 0 for numeric_id in image.instructions["USER"].split(":"))


def test_build_context_includes_licence_and_excludes_data_and_secrets(tmp_path):
    expected_files = {
        "LICENSE",
        "NOTICE",
        "CHANGELOG.md",
        "README.md",
        "consumer/reviewpulse/schema/records.py",
    }
    for name in expected_files | {
        ".env",
        ".git/config",
        "data/reviews.jsonl",
        "consumer/a/__pycache__/b.pyc",
    }:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert list_build_context(tmp_path) == expected_files
