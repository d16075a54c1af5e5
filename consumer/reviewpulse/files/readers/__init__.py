"""Converts input files to JSON rows, the same values that an input topic holds."""
