"""Reads scored tables as `report` and `train` do."""

from reviewpulse.config.input_format import FileFormat
from reviewpulse.files import ReviewFile
from reviewpulse.files.readers.scored_table import ScoredTableParser


def parse_table(path):
    review_file = ReviewFile(path, FileFormat())
    parser = ScoredTableParser(review_file)
    return [result for rows in review_file.read_batches() for row in rows for result in parser.parse_row(row)]
