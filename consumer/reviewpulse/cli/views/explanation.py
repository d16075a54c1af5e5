"""Prints the explanation of one review: a table of its words, and a bar chart of its term set."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from reviewpulse.cli.views.records import LABEL_COLOURS, sanitize_text
from reviewpulse.model.plts import TAU, Floats
from reviewpulse.schema.records import SentimentRecord
from reviewpulse.scoring.explanation import WordExplanation

_TERM_BAR_WIDTH = 40
_ATTENTION_BAR_WIDTH = 6
_MIN_DISPLAYED_PROBABILITY = 0.005


def print_explanation(record: SentimentRecord, words: list[WordExplanation]) -> None:
    console, sentiment, plts = Console(highlight=False), record.sentiment, record.plts
    console.print(
        f"[bold {LABEL_COLOURS[sentiment.label]}]{sentiment.label}[/], {sentiment.confidence:.0%} sure, "
        f"{record.stars.value} of 5 stars · {record.domain} · {record.language}\n"
    )
    console.print(_build_word_table(words))
    svm_label = f"[{LABEL_COLOURS[plts.label]}]{plts.label}[/]"
    console.print(f"\nThe review's term set, which the SVM classifies as {svm_label}:")
    for term, probability in enumerate(plts.terms, -TAU):
        colour = LABEL_COLOURS["neutral" if abs(term) <= 1 else "positive" if term > 0 else "negative"]
        bar = _format_bar(probability / max(plts.terms), _TERM_BAR_WIDTH)
        console.print(f"{f'S{term}':>4} {probability:.3f} [{colour}]{bar}")


def _build_word_table(words: list[WordExplanation]) -> Table:
    table = Table(box=None, pad_edge=False)
    for header in ("Word", "Attention", "PLTS before", "PLTS after", "Counts"):
        table.add_column(header, overflow="fold")
    max_attention = max([1e-9, *(word.attention for word in words)])
    for word in words:
        is_exact_entry = word.vocabulary_entry == word.text.lower()
        table.add_row(
            sanitize_text(word.text if is_exact_entry else f"{word.text} → {word.vocabulary_entry}"),
            f"{word.attention:.2f} {_format_bar(word.attention / max_attention, _ATTENTION_BAR_WIDTH)}",
            _format_term_set(word.sense_set),
            _format_term_set(word.adapted_set),
            _format_contribution(word),
        )
    return table


def _format_contribution(word: WordExplanation) -> str:
    """Return how `word` contributes to the review's term set."""
    if word.weight:
        return f"{word.weight:.0%} mirrored" if word.is_negated else f"{word.weight:.0%}"
    return "neutral" if word.adapted_set.any() else ""


def _format_term_set(probabilities: Floats) -> Text:
    return Text(
        " ".join(
            f"S{term}({round(probability, 2):g})"
            for term, probability in enumerate(probabilities.tolist(), -TAU)
            if probability >= _MIN_DISPLAYED_PROBABILITY
        )
    )


def _format_bar(fraction: float, width: int) -> str:
    full_blocks, eighths = divmod(round(fraction * width * 8), 8)
    return "█" * full_blocks + " ▏▎▍▌▋▊▉"[eighths].strip()
