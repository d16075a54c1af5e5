"""Loads the settings that have no flag value from REVIEWPULSE_* variables, and then from a TOML file."""

import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import Any

from cyclopts import App, ArgumentCollection
from cyclopts.config import Dict, Env

from reviewpulse.errors import UserError

_VARIABLE_PREFIX = "REVIEWPULSE_"
# Kubernetes injects variables with these names for a Service named reviewpulse.
_SERVICE_LINK_PATTERN = re.compile(r"service-(host|port)|port-\d+-(tcp|udp)")
# `doctor` validates the settings of `run`, so it also reads the [run] table.
_INHERITED_TABLES = {"doctor": "run"}


@dataclass(frozen=True)
class ConfigLoader:
    """A cyclopts configuration source. All commands share one environment and one TOML file."""

    app: App
    command_names: tuple[str, ...]
    config_path: Path | None

    def __call__(self, _: App, command_path: tuple[str, ...], arguments: ArgumentCollection) -> None:
        if not command_path:
            return
        command_settings = _get_setting_names(arguments)
        self._validate_environment(command_settings)
        Env(_VARIABLE_PREFIX, command=False)(self.app, command_path, arguments)

        file_values = {}
        if self.config_path is not None:
            all_values = self._read_config_file(self.config_path, command_path[0], command_settings)
            file_values = {name: value for name, value in all_values.items() if name in command_settings}
            file_source = Dict(file_values, source=str(self.config_path), use_commands_as_keys=False)
            file_source(self.app, command_path, arguments)
        self._split_list_arguments(arguments, file_values)

    def _validate_environment(self, command_settings: set[str]) -> None:
        """Raise UserError for a REVIEWPULSE_* variable that is not a setting of any command."""
        for variable in os.environ:
            name = _to_setting_name(variable.removeprefix(_VARIABLE_PREFIX))
            if (
                variable.startswith(_VARIABLE_PREFIX)
                and name not in command_settings | {"config"}
                and not _SERVICE_LINK_PATTERN.search(name)
            ):
                valid_names = self._collect_setting_names(*self.command_names)
                _validate_setting_name(name, valid_names, "the environment", _to_variable_name)

    def _read_config_file(self, path: Path, command_name: str, command_settings: set[str]) -> dict[str, Any]:
        """Return the top-level values of the file, overridden by those of the table `command_name`."""
        try:
            document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot read the settings in {path}: {error}") from error
        top_level_values, tables = {}, {}
        for key, value in document.items():
            if key in self.command_names and isinstance(value, dict):
                tables[key] = {_to_setting_name(name): setting for name, setting in value.items()}
                for name in tables[key]:
                    _validate_setting_name(name, self._collect_setting_names(key), f"[{key}] of {path}")
            else:
                name = _to_setting_name(key)
                if name not in command_settings:
                    valid_names = self._collect_setting_names(*self.command_names)
                    if isinstance(value, dict):
                        valid_names.update(self.command_names)
                    _validate_setting_name(name, valid_names, str(path))
                top_level_values[name] = value
        inherited_values = tables.get(_INHERITED_TABLES.get(command_name, command_name), {})
        values = top_level_values | inherited_values | tables.get(command_name, {})
        return {name: _to_flag_value(value) for name, value in values.items()}

    def _split_list_arguments(self, arguments: ArgumentCollection, file_values: dict[str, Any]) -> None:
        """Split list values at commas, except the elements of a TOML array, which may contain commas."""
        for argument in arguments:
            is_toml_array = isinstance(file_values.get(argument.name[2:]), list) and all(
                token.source == str(self.config_path) for token in argument.tokens
            )
            if argument.hint in (tuple[str, ...], tuple[str, ...] | None) and not is_toml_array:
                argument.tokens[:] = [
                    token.evolve(value=element.strip())
                    for token in argument.tokens
                    for element in token.value.split(",")
                    if element.strip() or not token.value
                ]

    def _collect_setting_names(self, *command_names: str) -> set[str]:
        """Return the settings of these commands and their subcommands. This imports their modules."""
        apps = [self.app[name] for name in command_names]
        apps += [app[name] for app in apps for name in app if not name.startswith("-")]
        return set().union(
            *(_get_setting_names(app.assemble_argument_collection()) for app in apps if app.default_command)
        )


def reject_misspelled_config_flag(tokens: Iterable[str]) -> None:
    """Suggest --config for a similar flag. cyclopts does not, because the meta app owns that flag."""
    for token in takewhile(lambda token: token != "--", tokens):
        flag = token.partition("=")[0]
        if flag.startswith("--") and get_close_matches(flag, ["--config"], cutoff=0.8):
            raise UserError(f"{flag} is not a setting. Did you mean --config?")


def _get_setting_names(arguments: ArgumentCollection) -> set[str]:
    return {name[2:] for argument in arguments for name in argument.names if name.startswith("--")}


def _to_flag_value(value: Any) -> Any:
    """Convert a TOML date, or a table of lists such as `[aspects]`, to the syntax of its flag."""
    if isinstance(value, date):
        return value.isoformat()
    if not isinstance(value, dict):
        return value
    word_lists = {name: words if isinstance(words, list) else [words] for name, words in value.items()}
    return [f"{name}={'|'.join(map(str, words))}" for name, words in word_lists.items()]


def _to_setting_name(key: str) -> str:
    return key.lower().replace("_", "-")


def _to_variable_name(setting_name: str) -> str:
    return _VARIABLE_PREFIX + setting_name.upper().replace("-", "_")


def _validate_setting_name(
    name: str, valid_names: Collection[str], source: str, format_name: Callable[[str], str] = str
) -> None:
    if name not in valid_names:
        suggestion = get_close_matches(name, sorted(valid_names), n=1, cutoff=0)[0]
        raise UserError(
            f"{format_name(name)} in {source} is not a setting. Did you mean {format_name(suggestion)}?"
        )
