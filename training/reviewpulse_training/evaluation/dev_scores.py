"""The dev scores that the manifest records."""

from reviewpulse.model.ensemble import EnsembleInput, StackingEnsemble, softmax
from reviewpulse_training.data.corpus import Corpus
from reviewpulse_training.evaluation.metrics import compute_polarity_confusion, compute_polarity_scores

# The keys of each dataset under `dev_quality` in manifest.json.
_ENSEMBLE_KEY = "verdict"
_METHOD_KEYS = ("network", "ngrams", "plts")


def compute_dev_scores(
    inputs: EnsembleInput, ensemble: StackingEnsemble, corpus: Corpus
) -> dict[str, dict[str, float]]:
    """Return the polarity macro-F1 of the ensemble and of each method, for each dataset with a polarity."""
    polarity_scores = {_ENSEMBLE_KEY: compute_polarity_scores(ensemble.predict_stars(inputs))}
    for method_index, key in enumerate(_METHOD_KEYS):
        polarity_scores[key] = compute_polarity_scores(softmax(inputs.method_logits[:, method_index]))

    polarities, f1_by_dataset = corpus.polarities, {}
    for dataset_index, dataset_name in enumerate(corpus.dataset_names):
        mask = corpus.dataset_indices == dataset_index
        if polarities[mask].any():
            f1_by_dataset[dataset_name] = {
                key: round(float(compute_polarity_confusion(polarities[mask], scores[mask]).f1), 4)
                for key, scores in polarity_scores.items()
            }
    return f1_by_dataset
