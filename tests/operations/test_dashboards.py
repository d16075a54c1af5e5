import re

import pytest

from deploy.grafana.generate.__main__ import OUTPUT_DIRECTORY, generate_dashboard_files
from tests.operations.artifacts import DASHBOARDS


def test_committed_dashboards_match_generator():
    committed_files = {path.name: path.read_text("utf-8") for path in OUTPUT_DIRECTORY.iterdir()}
    assert committed_files == generate_dashboard_files(), "Run: python -m deploy.grafana.generate"


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_query_selects_one_job_and_uses_only_declared_variables(name):
    declared_variables = {variable["name"] for variable in DASHBOARDS[name]["templating"]["list"]}
    for panel in DASHBOARDS[name]["panels"]:
        for target in panel.get("targets", []):
            assert not re.search(r'(reviewpulse|process)_\w+\b(?!{job="\$job")', target["expr"])
            assert set(re.findall(r"\$([a-z]+)", target["expr"])) <= declared_variables
