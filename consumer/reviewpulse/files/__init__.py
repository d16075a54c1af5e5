"""Reads review files of any supported format as JSON rows, and writes results to files."""

from reviewpulse.files.readers.review_file import ReviewFile, Row

__all__ = ["ReviewFile", "Row"]
