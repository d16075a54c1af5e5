"""Parses the language tags and names that exports use, such as `zh-TW`, `zhCN` and `English (UK)`."""

import re

from reviewpulse.schema.records import Language

_NAMES_BY_LANGUAGE: dict[Language, str] = {
    "en": "en,eng,enus,engb,english,英文,英语,英語",
    "zh": "zh,zho,chi,cmn,cn,zhcn,zhtw,zhhk,zhhans,zhhant,chinese,simplified chinese,traditional chinese,"
    "中文,汉语,漢語,简体中文,繁體中文,繁体中文",
}
LANGUAGE_BY_NAME = {
    name: language for language, names in _NAMES_BY_LANGUAGE.items() for name in names.split(",")
}
_REGION_SEPARATOR = re.compile(r"[-_(（]|(?<=^[a-z]{2})(?=[A-Z])")


def parse_language_tag(tag: str) -> Language | None:
    """Return None if `tag` is neither English nor Chinese."""
    return LANGUAGE_BY_NAME.get(_REGION_SEPARATOR.split(tag.strip(), maxsplit=1)[0].strip().lower())
