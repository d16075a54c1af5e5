"""Loads the committed dashboards, alert rules and documentation pages."""

import json

import yaml

from tests.support.external_tools import REPOSITORY_ROOT

PROMETHEUS_DIRECTORY = REPOSITORY_ROOT / "deploy/prometheus"
DASHBOARDS = {
    path.stem: json.loads(path.read_text("utf-8"))
    for path in sorted(REPOSITORY_ROOT.glob("deploy/grafana/dashboards/*.json"))
}
ALERT_RULES = [
    rule
    for group in yaml.safe_load((PROMETHEUS_DIRECTORY / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
]
OPERATIONS_PAGE = (REPOSITORY_ROOT / "docs/operations.md").read_text("utf-8")
RUNBOOK = (REPOSITORY_ROOT / "docs/alerts.md").read_text("utf-8")
