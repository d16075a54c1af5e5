import re
import subprocess

import pytest
import yaml

from tests.operations.artifacts import ALERT_RULES, PROMETHEUS_DIRECTORY, RUNBOOK
from tests.operations.prometheus import requires_prometheus

RULE_TEST_FILES = sorted(PROMETHEUS_DIRECTORY.glob("tests/*.yml"))
ALERT_NAMES = {rule["alert"] for rule in ALERT_RULES}


@requires_prometheus
@pytest.mark.parametrize("test_file", RULE_TEST_FILES, ids=lambda path: path.stem)
def test_alert_rules_pass_promtool_tests(test_file):
    subprocess.run(["promtool", "test", "rules", test_file], check=True)


@requires_prometheus
def test_compose_prometheus_config_is_valid():
    subprocess.run(["promtool", "check", "config", PROMETHEUS_DIRECTORY / "prometheus.yml"], check=True)


def test_each_alert_has_firing_and_non_firing_test_case():
    cases = [case for path in RULE_TEST_FILES for case in yaml.safe_load(path.read_text())["tests"]]
    checks = [check for case in cases for check in case["alert_rule_test"]]
    covered_outcomes = {(check["alertname"], bool(check["exp_alerts"])) for check in checks}
    assert covered_outcomes == {(name, is_firing) for name in ALERT_NAMES for is_firing in (True, False)}


def test_each_alert_links_to_its_runbook_section():
    assert set(re.findall(r"^## (.*)", RUNBOOK, re.MULTILINE)) == ALERT_NAMES
    for rule in ALERT_RULES:
        assert rule["annotations"]["runbook"] == f"docs/alerts.md#{rule['alert'].lower()}"
