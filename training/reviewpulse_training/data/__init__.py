"""Labelled reviews: reading, splitting and conversion to arrays."""
