import json

import jsonschema
import kubernetes_validate
import pytest
import trustme
import yaml

from reviewpulse.service.worker import SHUTDOWN_TIMEOUT_SECONDS
from tests.support.cli_runner import run_cli
from tests.support.external_tools import DEPLOY_DIRECTORY, read_keda_file, run_tool


@pytest.fixture(scope="module")
def resources():
    rendered_yaml = run_tool("kustomize", "build", DEPLOY_DIRECTORY / "kubernetes")
    return {resource["kind"]: resource for resource in yaml.safe_load_all(rendered_yaml)}


@pytest.fixture
def pod_template(resources):
    return resources["Deployment"]["spec"]["template"]


def forbid_unknown_properties(schema):
    """Kubernetes drops a field that a custom resource does not declare. Make it a validation error."""
    if not isinstance(schema, dict):
        return schema
    strict_keywords = (
        {"additionalProperties": False} if schema.get("type") == "object" and "properties" in schema else {}
    )
    return strict_keywords | {key: forbid_unknown_properties(value) for key, value in schema.items()}


def test_built_in_resources_match_kubernetes_schema(resources):
    built_in_resources = [
        resource for resource in resources.values() if not resource["apiVersion"].startswith("keda.sh/")
    ]
    assert {
        kubernetes_validate.validate(resource, "1.33", strict=True) for resource in built_in_resources
    } == {"1.33"}


@pytest.mark.parametrize("kind", ["ScaledObject", "TriggerAuthentication"])
def test_autoscaler_resources_match_keda_schema(resources, kind):
    definition = yaml.safe_load(read_keda_file(f"config/crd/bases/keda.sh_{kind.lower()}s.yaml"))
    (version,) = definition["spec"]["versions"]
    assert resources[kind]["apiVersion"] == f"keda.sh/{version['name']}"
    jsonschema.validate(resources[kind], forbid_unknown_properties(version["schema"]["openAPIV3Schema"]))


def test_triggers_use_only_kafka_scaler_parameters(resources):
    scalers = json.loads(read_keda_file("schema/generated/scalers-schema.json"))["scalers"]
    (scaler_parameters,) = [scaler["parameters"] for scaler in scalers if scaler["type"] == "kafka"]
    allowed_names = {
        parameter["name"] for parameter in scaler_parameters if parameter.get("metadataVariableReadable")
    }
    allowed_names |= {
        f"{parameter['name']}FromEnv"
        for parameter in scaler_parameters
        if parameter.get("envVariableReadable")
    }
    for trigger in resources["ScaledObject"]["spec"]["triggers"]:
        assert trigger["metadata"].keys() <= allowed_names
    secret_parameters = {
        parameter["parameter"] for parameter in resources["TriggerAuthentication"]["spec"]["secretTargetRef"]
    }
    assert secret_parameters <= {
        parameter["name"]
        for parameter in scaler_parameters
        if parameter.get("triggerAuthenticationVariableReadable")
    }


def test_autoscaler_covers_every_input_topic_with_at_most_one_pod_per_partition(resources):
    settings, scaling_spec = resources["ConfigMap"]["data"], resources["ScaledObject"]["spec"]
    topics, partition_count = (
        settings["REVIEWPULSE_TOPICS"].split(","),
        int(settings["REVIEWPULSE_PARTITIONS"]),
    )
    triggers = [trigger["metadata"] for trigger in scaling_spec["triggers"]]
    assert [trigger["topic"] for trigger in triggers] == topics
    assert scaling_spec["maxReplicaCount"] == len(topics) * partition_count
    assert "replicas" not in resources["Deployment"]["spec"]
    for trigger in triggers:
        assert {trigger["bootstrapServersFromEnv"], trigger["consumerGroupFromEnv"]} <= settings.keys()
        assert int(trigger["lagThreshold"]) > int(trigger["activationLagThreshold"]) >= partition_count


def test_selectors_match_pod_labels_and_grace_period_exceeds_shutdown_timeout(resources, pod_template):
    labels = pod_template["metadata"]["labels"]
    assert resources["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    assert resources["Service"]["spec"]["selector"] == labels
    assert pod_template["spec"]["terminationGracePeriodSeconds"] > SHUTDOWN_TIMEOUT_SECONDS


def test_service_accepts_pod_environment_and_secret_files(
    resources, pod_template, unreachable_address, tmp_path
):
    (container,) = pod_template["spec"]["containers"]
    (mount,) = container["volumeMounts"]
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.crt")
    (tmp_path / "password").write_text("open sesame")
    settings = resources["ConfigMap"]["data"] | {variable["name"]: "someone" for variable in container["env"]}
    env = {name: value.replace(mount["mountPath"], str(tmp_path)) for name, value in settings.items()}

    flags = "--brokers", unreachable_address, "--connect-timeout", 0.2, "--metrics-port", 0
    assert f"Cannot reach Kafka at {unreachable_address}" in run_cli("run", *flags, env=env).stderr
