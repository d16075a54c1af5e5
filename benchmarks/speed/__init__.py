"""The service benchmarks of docs/speed.md: `python -m benchmarks.speed DATA`."""
