"""Decodes and validates bytes or Python objects, giving a `Review` or a `Refusal`."""
