"""Accuracy and performance benchmarks. Run one with `python -m benchmarks.NAME DATA`."""
