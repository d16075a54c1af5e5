import json

import pytest

from tests.deploy.image import build_image
from tests.support.external_tools import DEPLOY_DIRECTORY, run_tool


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    return build_image(tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="session")
def services():
    """The services of compose.yaml, as validated and resolved by Compose."""
    config = run_tool(
        "docker-compose", "--file", DEPLOY_DIRECTORY / "compose.yaml", "config", "--format", "json"
    )
    return json.loads(config)["services"]


@pytest.fixture
def container_environment(deployment):
    """Environment variables that point a container at the test's broker and topics."""
    return {
        "REVIEWPULSE_BROKERS": deployment.brokers,
        "REVIEWPULSE_GROUP": deployment.group,
        "REVIEWPULSE_TOPIC": f"{deployment.prefix}.{{domain}}",
        "REVIEWPULSE_TOPICS": f"{deployment.movie_topic},{deployment.library_topic}",
        "REVIEWPULSE_OUTPUT_TOPIC": deployment.output_topic,
        "REVIEWPULSE_DEAD_LETTER_TOPIC": deployment.dead_letter_topic,
    }
