import json

import pytest

from tests.support.cli_runner import run_cli

REVIEW = json.dumps({"text": "Fine.", **{name: name for name in ("flag", "variable", "table", "top")}})


@pytest.fixture
def write_config(tmp_path):
    def write_file(content):
        (tmp_path / "settings.toml").write_text(content)
        return tmp_path / "settings.toml"

    return write_file


def run_score(*flags, **env):
    result = run_cli("score", "-", *flags, stdin=REVIEW, env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def get_error_output(*arguments, **env):
    result = run_cli(*arguments, env=env)
    assert (result.returncode, result.stdout) == (1, "")
    assert "Traceback" not in result.stderr
    return result.stderr


def test_flag_overrides_variable_and_variable_overrides_file(write_config):
    config_path = write_config('id-field = "top"')
    assert run_score("--config", config_path)["id"] == "top"
    env = {"REVIEWPULSE_CONFIG": str(config_path), "REVIEWPULSE_ID_FIELD": "variable"}
    assert run_score(**env)["id"] == "variable"
    assert run_score("--id-field", "flag", **env)["id"] == "flag"


def test_command_table_overrides_top_level_keys_and_other_tables_are_ignored(write_config):
    config_path = write_config(
        'id_field = "top"\ngroup = "g"\n[score]\nid-field = "table"\n[run]\nid-field = "flag"'
    )
    assert run_score(REVIEWPULSE_CONFIG=str(config_path), REVIEWPULSE_METRICS_PORT="0")["id"] == "table"


def test_list_setting_accepts_comma_separated_string_or_toml_array(write_config):
    expected_fields = {"flag": "flag", "top": "top"}
    assert run_score("--keep", "flag,top")["review"] == expected_fields
    assert run_score(REVIEWPULSE_KEEP="flag, top")["review"] == expected_fields
    assert run_score("--config", write_config('keep = ["flag", "top"]'))["review"] == expected_fields


def test_kubernetes_service_variables_are_ignored():
    service_variables = {
        "REVIEWPULSE_SERVICE_HOST": "a",
        "REVIEWPULSE_PORT_9464_TCP_PORT": "1",
        "REVIEWPULSE_PORT": "b",
    }
    assert run_score(**service_variables)["id"] == 1


def test_misspelled_variable_error_suggests_name():
    assert "Did you mean REVIEWPULSE_BROKERS?" in get_error_output("score", "-", REVIEWPULSE_BROKER="a")


def test_misspelled_flag_error_suggests_name():
    result = run_cli("score", "-", "--thraeds", 2)
    assert result.returncode == 2
    assert "--threads" in result.stderr


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ('text_feild = "a"', "Did you mean text-field?"),
        ('[run]\ngruop = "a"', "Did you mean group?"),
        ("[scoer]\nthreads = 1", "Did you mean score?"),
        ("threads = ", "Cannot read the settings"),
    ],
)
def test_invalid_config_file_error_names_file_and_cause(write_config, content, expected_message):
    message = get_error_output("score", "-", "--config", write_config(content))
    assert expected_message in message
    assert "settings.toml" in message
