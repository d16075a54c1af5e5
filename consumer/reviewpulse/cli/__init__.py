"""The CLI: argument parsing and printing. A command imports numpy, Kafka or torch only when it runs."""

from reviewpulse.cli.app import main

__all__ = ["main"]
