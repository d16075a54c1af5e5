"""Registers the commands, and converts user errors to a one-line message and an exit status."""

import signal
import sys
from importlib.metadata import entry_points, version
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

from cyclopts import App, Parameter

from reviewpulse.cli.config_loader import ConfigLoader, reject_misspelled_config_flag
from reviewpulse.cli.extras import build_install_command, find_extra
from reviewpulse.errors import UserError
from reviewpulse.process import configure_process, install_interrupt_handlers, redirect_to_devnull

# Import paths by public command name, in the order of `--help`.
_BUILTIN_COMMANDS = {
    "demo": "reviewpulse.cli.commands.demo:run_demo",
    "score": "reviewpulse.cli.commands.score:score_file",
    "report": "reviewpulse.cli.commands.report:write_report",
    "explain": "reviewpulse.cli.commands.explain:explain_review",
    "compare": "reviewpulse.cli.commands.compare:compare_models",
    "doctor": "reviewpulse.cli.commands.doctor:run_doctor",
    "run": "reviewpulse.cli.commands.run:run_service",
    "send": "reviewpulse.cli.commands.send:send_reviews",
    "tail": "reviewpulse.cli.commands.tail:tail_records",
    "dead-letters": "reviewpulse.cli.commands.dead_letters:dead_letters_app",
    "contract": "reviewpulse.cli.commands.contract:print_contract",
    "broker": "reviewpulse.cli.commands.broker:run_broker",
}


def build_app() -> App:
    app = App(
        name="reviewpulse",
        help="Sentiment for English and Chinese movie and library reviews, from Kafka to Kafka.",
        help_format="plaintext",
        version=lambda: version("reviewpulse"),
        default_parameter=Parameter(negative_iterable=(), show_env_var=False),
    )
    import_paths = _BUILTIN_COMMANDS | {
        entry_point.name: entry_point.value for entry_point in entry_points(group="reviewpulse.commands")
    }
    # cyclopts imports a path only when its command runs, but the top-level help needs every docstring.
    is_command_selected = bool(import_paths.keys() & sys.argv[1:2])
    for index, (name, import_path) in enumerate(import_paths.items()):
        if is_command_selected:
            app.command(import_path, name=name)
        else:
            app.command(resolve_name(import_path), name=name)
            app[name].sort_key = index

    @app.meta.default
    def dispatch_command(
        *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
        config_path: Annotated[Path | None, Parameter(name="--config", env_var="REVIEWPULSE_CONFIG")] = None,
    ) -> object:
        """
        Parameters
        ----------
        config_path
            TOML file of settings. A REVIEWPULSE_* variable overrides it, and a flag overrides both.
        """
        reject_misspelled_config_flag(tokens)
        app.config = [ConfigLoader(app, tuple(import_paths), config_path)]
        return app(tokens)

    return app


def main() -> None:
    configure_process()
    received_signals = install_interrupt_handlers()
    try:
        _run_command()
    except KeyboardInterrupt, Exception:
        # A native module that is interrupted during its import raises ImportError or SystemError instead.
        if not received_signals:
            raise
        sys.exit(128 + received_signals[0])


def _run_command() -> None:
    try:
        try:
            build_app().meta()
        finally:
            if sys.stdout:
                sys.stdout.flush()  # At exit, a failed flush could not be reported.
    except UserError as error:
        sys.exit(f"reviewpulse: {error}")
    except ModuleNotFoundError as error:
        if not (extra := find_extra(error.name or "")):
            raise
        sys.exit(
            f"reviewpulse: This command requires {error.name}, which the `{extra}` extra installs. "
            f"Run: {build_install_command(extra)}"
        )
    except OSError as error:
        redirect_to_devnull(1)  # Discard the unwritten output, so that the flush at exit succeeds.
        if isinstance(error, BrokenPipeError):  # The reader, such as `head`, closed the pipe.
            sys.exit(128 + signal.SIGPIPE)
        sys.exit(f"reviewpulse: Input or output failed: {error}")
