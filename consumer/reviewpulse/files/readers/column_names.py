"""Matches column names to review fields, without reading any cell below the header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from reviewpulse.config.input_format import InputFormat

_SYNONYMS_BY_FIELD = {
    "text": """review reviews reviewtext reviewbody reviewcontent comment comments commenttext feedback
        content body message response opinion sentence 评论 评论内容 评价 评价内容 短评 影评 内容 正文 文本
        留言 留言内容 意见 建议 意见建议 反馈 反馈内容 短评内容 評論 評論內容 評價 內容 意見""",
    "id": "reviewid commentid responseid respondentid 编号 序号 评论id 編號 序號",
    "item": """branch branchname library libraryname location film filmname filmtitle movie moviename
        movietitle 分馆 馆名 图书馆 电影 电影名 电影名称 影片 影片名 影片名称 片名 分館 電影""",
    "rating": "ratings stars star starrating score overall 评分 星级 打分 分数 評分 星級",
    "date": """dates reviewdate time datetime timestamp created createdat submitted submittedat
        datesubmitted submissiondate 日期 时间 评论时间 评论日期 提交时间 提交答卷时间 時間""",
    "language": "lang 语言 語言",
    "domain": "",
}
FIELDS = tuple(_SYNONYMS_BY_FIELD)
# A form exports several timestamps per response. Without a date column, the first match here is used.
_FORM_TIMESTAMP_COLUMNS = (
    "recordeddate completiontime enddate endtime 结束答题时间 startdate starttime 开始答题时间".split()
)
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_MAX_LISTED_NAMES, _MAX_NAME_LENGTH = 100, 300


@lru_cache(4096)
def split_name(name: str) -> str:
    """Convert `placeInfo/name` to `place info name`."""
    return _WORD_BOUNDARY.sub(" ", unicodedata.normalize("NFKC", name[:_MAX_NAME_LENGTH])).casefold().strip()


@lru_cache(4096)
def _normalize_name(name: str) -> str:
    """Normalize `Review_Text` to `reviewtext`, and `Rating (1-5)` to `rating`."""
    return re.sub(r"\([^()]*\)|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def match_columns(
    columns: Iterable[str], field: str, configured_name: str, synonyms: Collection[str]
) -> list[str]:
    """Return the best matches for `configured_name`. `synonyms` apply only if it equals `field`."""
    normalized_names = {column: _normalize_name(column) for column in columns}
    if configured_name in normalized_names:
        return [configured_name]
    equivalent_columns = [
        column
        for column, name in normalized_names.items()
        if name and name == _normalize_name(configured_name)
    ]
    return equivalent_columns or [
        column for column, name in normalized_names.items() if configured_name == field and name in synonyms
    ]


def find_candidate_columns(columns: Collection[str], field: str, input_format: InputFormat) -> list[str]:
    configured_name = getattr(input_format, f"{field}_field")
    matches = match_columns(columns, field, configured_name, _SYNONYMS_BY_FIELD[field].split())
    if not matches and field == configured_name == "date":
        timestamp_columns = [
            column for column in columns if _normalize_name(column) in _FORM_TIMESTAMP_COLUMNS
        ]
        return sorted(
            timestamp_columns, key=lambda column: _FORM_TIMESTAMP_COLUMNS.index(_normalize_name(column))
        )[:1]
    return matches


def format_names(names: Collection[str]) -> str:
    """Format untrusted names for a message: escaped, and complete enough to paste into a flag."""
    quoted_names = [
        repr(re.sub(r"[^\S ]", " ", name[:_MAX_NAME_LENGTH]) + "…" * (len(name) > _MAX_NAME_LENGTH))
        for name in list(names)[:_MAX_LISTED_NAMES]
    ]
    return ", ".join(quoted_names + ["…"] * (len(names) > _MAX_LISTED_NAMES))


def get_nonblank_cells(row: Iterable[object]) -> list[str]:
    return [text for cell in row if cell is not None and (text := str(cell).strip())]


def deduplicate_column_names(header: Iterable[object]) -> list[str]:
    """Return a unique name per column, appending the column number to blank and duplicate names."""
    names = ["".join(get_nonblank_cells([cell])) for cell in header]
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'column'} ({column_number})"
        for column_number, name in enumerate(names, 1)
    ]
