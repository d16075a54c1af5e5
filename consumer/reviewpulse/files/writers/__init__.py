"""Writes results as JSON Lines, CSV or XLSX."""
