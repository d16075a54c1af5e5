"""Writes input files, and reads them as the commands do."""

import openpyxl

from reviewpulse.config.input_format import FileFormat
from reviewpulse.files import ReviewFile
from reviewpulse.schema.records import Review


def read_reviews(path, content=None, **format_options):
    """Write `content` to `path` unless it is None, and return the decoded rows."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    file = ReviewFile(path, FileFormat(**format_options))
    return [file.decode_row(row, None) for rows in file.read_batches() for row in rows]


def read_texts(path, content=None, **format_options):
    """Return each row's id, with its text or its refusal reason."""
    return [
        (result.id, result.text if isinstance(result, Review) else result.error.reason)
        for result in read_reviews(path, content, **format_options)
    ]


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path
