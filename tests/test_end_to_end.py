from tests.support.cli_runner import run_cli
from tests.support.kafka_client import make_review_record
from tests.support.sample_data import generate_reviews, write_reviews


def test_a_model_is_trained_exported_and_served_through_kafka(kafka, deployment, tmp_path):
    data_path = write_reviews(tmp_path / "tiny.jsonl")
    checkpoint_directory, model_directory = tmp_path / "checkpoint", tmp_path / "model"
    size_flags = ["--dimensions", 16, "--hidden", 16]
    training_flags = ["--from-scratch", "--batch-size", 16, "--learning-rate", 0.02, "--written", 0]
    train_result = run_cli("train", data_path, "--output", checkpoint_directory, *size_flags, *training_flags)
    assert train_result.returncode == 0, train_result.stderr
    export_result = run_cli("export", checkpoint_directory, "--output", model_directory, "--name", "tiny")
    assert export_result.returncode == 0, export_result.stderr

    deployment.start_service("--model", model_directory)
    held_out_reviews = {str(index): row for index, row in enumerate(generate_reviews(60, seed=1))}
    kafka.produce_records(
        deployment.movie_topic, [make_review_record(key=key, **row) for key, row in held_out_reviews.items()]
    )
    deployment.wait_until_committed()

    records = [record.json for record in kafka.read_records(deployment.output_topic)]
    assert sorted(record["id"] for record in records) == sorted(held_out_reviews)
    assert all(record["model"].startswith("tiny-") for record in records)
    assert (
        sum(record["stars"]["value"] == held_out_reviews[record["id"]]["rating"] for record in records) >= 57
    )
