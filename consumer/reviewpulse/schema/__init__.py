"""Record types: reviews, sentiment records and refusals."""
