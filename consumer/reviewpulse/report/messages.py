"""Messages about a report's input. The page shows their text, and only the terminal shows their hints."""

from dataclasses import dataclass, field


@dataclass
class Messages:
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    terminal_lines: list[str] = field(default_factory=list)
    """The warnings with their hints, which may name flags, and other advice for the command's user."""

    def add_warning(self, review_count: int, description: str, hint: str = "") -> None:
        if review_count:
            self.warnings.append(_format_count(review_count, description))
            self.terminal_lines.append(f"{self.warnings[-1]} {hint}".rstrip())

    def add_note(self, review_count: int, description: str) -> None:
        if review_count:
            self.notes.append(_format_count(review_count, description))


def _format_count(review_count: int, description: str) -> str:
    return f"{description}: {review_count:,} review{'s' * (review_count != 1)}."
