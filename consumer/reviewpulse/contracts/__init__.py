"""The published contracts, generated from the record types."""
