from reviewpulse.decoding.decoder import MAX_REVIEW_BYTES
from tests.support.cli_runner import run_cli


def read_values_by_key(kafka, topic):
    return {record.key: record.value.decode() for record in kafka.read_records(topic)}


def test_reviews_are_sent_unchanged_to_domain_topic_with_id_as_key(kafka, deployment):
    movie_review = '{"id": 7, "domain": "movie",  "text": "Gripping."}'
    library_review = '{"id": "b", "domain": "Library", "text": "很安静"}'
    review_without_domain = '{"text": "The director got fine acting from the cast of this film."}'
    flags = "--brokers", kafka.address, "--topic", deployment.prefix + ".{domain}"
    result = run_cli(
        "send", "-", *flags, stdin="\n".join([movie_review, library_review, review_without_domain])
    )
    assert result.returncode == 0, result.stderr
    assert f"Sent 1 to {deployment.library_topic} and 2 to {deployment.movie_topic}." in result.stderr
    assert read_values_by_key(kafka, deployment.movie_topic) == {
        b"7": movie_review,
        None: review_without_domain,
    }
    assert read_values_by_key(kafka, deployment.library_topic) == {b"b": library_review}


def test_malformed_line_is_sent_and_oversized_line_is_skipped_and_reported(kafka, deployment):
    stdin = "\n".join(["broken", "a" * (MAX_REVIEW_BYTES + 1), '{"text": "Fine."}'])
    result = run_cli("send", "-", "--brokers", kafka.address, "--topic", deployment.movie_topic, stdin=stdin)
    assert result.returncode == 1
    assert "Skipped 1 over the size limit, the first on line 2" in result.stderr
    assert {record.value for record in kafka.read_records(deployment.movie_topic)} == {
        b"broken",
        b'{"text": "Fine."}',
    }


def test_no_rows_are_sent_if_file_has_parse_error(kafka, deployment, tmp_path):
    file = tmp_path / "survey.csv"
    flags = "--brokers", kafka.address, "--topic", deployment.movie_topic
    rows = "id,text\n" + "".join(f"{index},Fine\n" for index in range(2500))
    file.write_text(rows + 'last,"Unclosed\n')
    assert "line 2502" in run_cli("send", file, *flags).stderr
    file.write_text(rows + "last,Corrected\n")
    assert run_cli("send", file, *flags).returncode == 0
    assert len(kafka.read_records(deployment.movie_topic)) == 2501


def test_film_column_selects_the_topic_of_every_row(kafka, deployment):
    stdin = "film,text\nUp,The librarians at this library found my books.\nUp,\n"
    flags = "--brokers", kafka.address, "--topic", deployment.prefix + ".{domain}"
    assert f"Sent 2 to {deployment.movie_topic}." in run_cli("send", "-", *flags, stdin=stdin).stderr
