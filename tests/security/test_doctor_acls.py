"""`doctor` on the secured cluster. It requires only the ACLs of `run`, and reports each missing one."""

from tests.support.cli_runner import run_cli


def collect_failures(variables, *flags):
    """Run `doctor`, and return its problems and its ACL warnings."""
    result = run_cli("doctor", *flags, env=variables)
    assert result.stderr == ""
    assert "sesame" not in result.stdout
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.returncode == any(line.startswith("problem") for line in lines)
    return [line for line in lines if line.startswith(("problem", "warning rights"))]


def test_user_with_the_documented_acls_passes(deployment):
    variables = deployment.authorize_user("SCRAM-SHA-512", deployment.read_documented_acls("run"))
    assert collect_failures(variables) == []


def test_all_missing_acls_are_reported_in_one_run(deployment):
    required_acls = deployment.read_documented_acls("run")
    describe_acls = {(resource, name, "DESCRIBE") for resource, name, _ in required_acls}
    for acls in ([("TOPIC", "unrelated", "READ")], sorted(describe_acls)):
        failures = collect_failures(deployment.authorize_user("OAUTHBEARER", acls))
        assert len(failures) == len(required_acls), failures
        for resource, name, operation in required_acls:
            expected = f"{operation.title()} on the {resource.lower()}".replace("_C", "C").replace("_", " ")
            assert any(expected in line and name in line for line in failures), (expected, failures)


def test_missing_topic_requires_create_and_its_other_acls(cluster, deployment):
    uncreatable_topic, unreadable_topic = f"{deployment.group}.first", f"{deployment.group}.second"
    acls = [
        *deployment.read_documented_acls("run"),
        ("TOPIC", uncreatable_topic, "READ"),
        ("TOPIC", unreadable_topic, "CREATE"),
        ("TOPIC", unreadable_topic, "DESCRIBE"),
    ]
    variables = deployment.authorize_user("OAUTHBEARER", acls)
    create_failure, read_failure = collect_failures(
        variables, "--topics", f"{uncreatable_topic},{unreadable_topic}"
    )
    assert uncreatable_topic in create_failure
    assert "grant this user Create" in create_failure
    assert f"Read on the topic {unreadable_topic}" in read_failure
    assert unreadable_topic not in cluster.kafka.get_partition_counts()


def test_wrong_password_is_reported_and_not_printed(cluster):
    overrides = {"REVIEWPULSE_SASL_PASSWORD": "shut, sesame", "REVIEWPULSE_METRICS_PORT": "0"}
    (failure,) = collect_failures(cluster.get_environment("PLAIN") | overrides)
    assert "wrong user name or password" in failure
