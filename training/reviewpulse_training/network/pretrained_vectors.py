"""Pretrained word vectors: a transformer distilled to one vector per word, plus PPMI on the reviews."""

from collections.abc import Mapping

import numpy as np
import torch
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from transformers import AutoModel, AutoTokenizer

from reviewpulse.errors import UserError
from reviewpulse.model.plts import Floats
from reviewpulse.progress import iterate_with_progress, print_status
from reviewpulse.text.vocabulary import UNKNOWN_EMOTICON_ID, EncodedReviews, Vocabulary
from reviewpulse_training.network.loss import HAS_NATIVE_BFLOAT16
from reviewpulse_training.network.trainer import DEVICE

_COMPONENT_COUNT = 128
_WINDOW_SIZE = 5
_CONTEXT_EXPONENT = 0.75  # Below 1, it reduces the bias of PMI towards rare contexts.
_BATCH_SIZE = 256
_PCA_WORD_COUNT = 20_000


def build_pretrained_vectors(
    encoder_name: str,
    vocabulary: Vocabulary,
    emoticon_labels: Mapping[str, list[str]],
    reviews: EncodedReviews,
    seed: int,
) -> Floats:
    """Return one row per vocabulary entry. The encoder receives an emoticon as the words of its label."""
    texts = [" ".join(emoticon_labels.get(entry, [entry])) for entry in vocabulary.entries]
    sources = distil_vectors(encoder_name, texts), fit_ppmi_vectors(reviews, len(vocabulary), seed)
    return combine_vectors(sources, vocabulary)


def distil_vectors(encoder_name: str, texts: list[str]) -> Floats:
    """Return the mean of the encoder's last hidden states for each text."""
    try:
        tokenizer = AutoTokenizer.from_pretrained(encoder_name)
        dtype = torch.bfloat16 if HAS_NATIVE_BFLOAT16 else torch.float32
        encoder = AutoModel.from_pretrained(encoder_name, dtype=dtype)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load the transformer of --pretrained {encoder_name}: {error}") from None
    encoder.to(DEVICE).eval()
    token_ids = tokenizer(texts, truncation=True, max_length=12)["input_ids"]
    lengths = np.array(list(map(len, token_ids)))
    length_groups = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
    batches = [
        group[start : start + _BATCH_SIZE]
        for group in length_groups
        for start in range(0, len(group), _BATCH_SIZE)
    ]
    vectors = np.zeros((len(texts), encoder.config.hidden_size), np.float32)
    with torch.inference_mode():
        for batch in iterate_with_progress(batches, "Distilling word vectors"):
            input_ids = torch.tensor([token_ids[index] for index in batch], device=DEVICE)
            vectors[batch] = encoder(input_ids).last_hidden_state.float().mean(dim=1).cpu().numpy()
    return vectors


def fit_ppmi_vectors(reviews: EncodedReviews, word_count: int, seed: int) -> Floats:
    """Return the truncated SVD of the positive pointwise mutual information (PPMI) of nearby words.

    Skip-gram word2vec factorises a shifted form of this matrix implicitly. A word with no context is zero.
    """
    print_status("Fitting co-occurrence vectors")
    ids, review_indices = reviews.ids, reviews.reviews.row_indices
    counts = sparse.csr_array((word_count, word_count), dtype=np.float32)
    for distance in range(1, _WINDOW_SIZE + 1):
        is_same_review = review_indices[:-distance] == review_indices[distance:]
        pairs = ids[:-distance][is_same_review], ids[distance:][is_same_review]
        weights = np.full(len(pairs[0]), (_WINDOW_SIZE + 1 - distance) / _WINDOW_SIZE, np.float32)
        counts += sparse.csr_array((weights, pairs), shape=counts.shape)
    matrix = (counts + counts.T).tocoo()
    word_totals = matrix.sum(axis=1)
    context_totals = word_totals**_CONTEXT_EXPONENT
    expected_counts = word_totals[matrix.row] * context_totals[matrix.col] / context_totals.sum()
    matrix.data = np.maximum(np.log(matrix.data / expected_counts), 0)
    matrix.eliminate_zeros()
    left_vectors, singular_values, _ = randomized_svd(matrix.tocsr(), _COMPONENT_COUNT, random_state=seed)
    vectors = np.zeros((word_count, _COMPONENT_COUNT), np.float32)
    vectors[:, : len(singular_values)] = left_vectors * np.sqrt(singular_values)
    vectors[word_totals == 0] = 0
    return vectors


def combine_vectors(sources: tuple[Floats, ...], vocabulary: Vocabulary) -> Floats:
    """Concatenate each source's principal components, partially whitened and scaled to equal variance."""
    projections = []
    for source in sources:
        normalized_vectors = source / np.maximum(np.linalg.norm(source, axis=1, keepdims=True), 1e-6)
        normalized_vectors -= normalized_vectors.mean(axis=0)
        frequent_vectors = normalized_vectors[vocabulary.first_word_id :][:_PCA_WORD_COUNT]
        _, singular_values, components = np.linalg.svd(frequent_vectors, full_matrices=False)
        scales = np.sqrt(singular_values[:_COMPONENT_COUNT] + 1e-6)
        projection = normalized_vectors @ components[:_COMPONENT_COUNT].T / scales
        projections.append(projection / projection.std())
    vectors: Floats = np.hstack(projections)
    vectors[: UNKNOWN_EMOTICON_ID + 1] = 0
    vectors /= np.sqrt(vectors.shape[1])
    return vectors
