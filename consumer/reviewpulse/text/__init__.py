"""Vectorized normalization, tokenization and vocabulary lookup for batches of texts."""
