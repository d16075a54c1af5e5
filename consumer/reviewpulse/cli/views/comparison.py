"""Prints the result of `reviewpulse compare`."""

from collections import Counter

from reviewpulse.cli.views.records import sanitize_text
from reviewpulse.progress import print_status
from reviewpulse.workflows.model_comparison import Disagreement, ModelComparison


def print_disagreements(disagreements: list[Disagreement]) -> None:
    from rich.console import Console

    console = Console(highlight=False)
    for disagreement in disagreements:
        labels = f"{disagreement.baseline.label} → {disagreement.candidate.label}"
        rating_suffix = f", rated {disagreement.rating:g}" if disagreement.rating else ""
        console.print(sanitize_text(f"{labels}  {disagreement.review_id}{rating_suffix}", "bold"))
        console.print(sanitize_text(f"  {disagreement.text or ''}"), end="\n\n")


def print_summary(comparison: ModelComparison, baseline_name: str, candidate_name: str) -> None:
    pair_counts = comparison.label_pair_counts
    change_counts = Counter({pair: count for pair, count in pair_counts.items() if pair[0] != pair[1]})
    lines = [
        f"{baseline_name} → {candidate_name}: "
        f"{change_counts.total():,} of {pair_counts.total():,} labels differ."
    ]
    for (baseline_label, candidate_label), count in change_counts.most_common():
        lines.append(f"  {count:7,}  {baseline_label} → {candidate_label}")
    if comparison.baseline_correct_count or comparison.candidate_correct_count:
        lines.append(
            f"The review's rating matches the baseline on {comparison.baseline_correct_count:,} "
            f"and the model on {comparison.candidate_correct_count:,}."
        )
    if comparison.invalid_count:
        lines.append(
            f"{comparison.invalid_count:,} more could not be decoded. `reviewpulse score` prints the reasons."
        )
    print_status("\n".join(lines))
