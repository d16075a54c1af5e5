"""The gzipped JSON tables that `reviewpulse_training.lexicons` compiles into this package."""

import gzip
from pathlib import Path

import msgspec

SHORTCODES_FILE = Path(__file__).with_name("shortcodes.json.gz")
ENGLISH_WORDS_FILE = Path(__file__).with_name("english_words.json.gz")
FOREIGN_WORDS_FILE = Path(__file__).with_name("foreign_words.json.gz")
FOREIGN_NGRAMS_FILE = Path(__file__).with_name("foreign_ngrams.json.gz")


def read_table[T](path: Path, table_type: type[T]) -> T:
    return msgspec.json.decode(gzip.decompress(path.read_bytes()), type=table_type)


def write_table(path: Path, table: object) -> None:
    path.write_bytes(gzip.compress(msgspec.json.encode(table), mtime=0))
