import numpy as np

from reviewpulse.text.ragged import RaggedIndex
from reviewpulse.text.vocabulary import EncodedReviews
from reviewpulse_training.network.pretrained_vectors import fit_ppmi_vectors


def encode_reviews(reviews):
    return EncodedReviews(
        np.concatenate(reviews).astype(np.int32), RaggedIndex.from_lengths(np.array([*map(len, reviews)]))
    )


def test_nearest_neighbour_of_each_word_has_same_topic():
    generator = np.random.default_rng(0)
    topics = np.arange(300).reshape(10, 30)
    reviews = encode_reviews([generator.choice(topics[index % 10], 8) for index in range(2000)])
    vectors = fit_ppmi_vectors(reviews, 300, seed=1)
    assert np.array_equal(vectors, fit_ppmi_vectors(reviews, 300, seed=1))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    neighbours = (vectors @ vectors.T - 2 * np.eye(300)).argmax(axis=1)
    assert np.array_equal(neighbours // 30, np.arange(300) // 30)


def test_context_does_not_cross_reviews_and_a_word_without_context_is_zero():
    vectors = fit_ppmi_vectors(encode_reviews([[0, 1], [2], [3, 4]]), 6, seed=1)
    assert vectors.shape == (6, 128)
    assert vectors.any(axis=1).tolist() == [True, True, False, True, True, False]
