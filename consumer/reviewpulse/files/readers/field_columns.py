"""Selects the columns of the optional fields, and the domain that they imply, from names and content."""

import re
from collections.abc import Callable, Iterator, Mapping

from reviewpulse.config.input_format import InputFormat
from reviewpulse.decoding.coercion import parse_rating
from reviewpulse.files.readers.column_content import ColumnProfile
from reviewpulse.files.readers.column_names import find_candidate_columns, split_name
from reviewpulse.schema.records import Domain

type Profiles = Mapping[str, ColumnProfile]

# Each pattern is searched for in the result of `split_name`. A field's patterns are in order of precedence.
_ITEM_PATTERNS = (
    r"^(?:movie|film|branch|library)(?: info)? (?:name|title)(?: (?:cn|zh|en))?$"
    r"|^(?:name|title) of (?:the )?(?:movie|film|branch|library)$|^(?:home |library )branch$"
    r"|^(?:电影|影片|分馆|图书馆)(?:中文)?(?:名|名称|名字|标题)$|^所在分?馆$",
    r"^(?:q?\d+ )?(?:(?:at |in )?which|what|(?:please )?(?:select|choose))(?: (?:of|our|the|a|your|is))*"
    r" (?:branch|branches|library|libraries|film|movie|location)\b(?! (?:service|resource|genre|card))"
    r"|哪.{0,2}(?:分馆|图书馆|电影|影片)",
    r"^(?:place|location|business|venue|attraction|product|item|app|hotel|restaurant|shop|store|site|poi)"
    r"(?: info)? ?(?:name|title)$|^(?:place|business|venue|attraction|product|hotel|restaurant)$"
    r"|^(?:景点|景区|店铺|商户|商品|酒店|场馆|地点)(?:名|名称)?$|^店名$",
)
_RATING_WORD = r"\b(?:ratings?|stars?|score|rate)\b|评分|星级|打分|評分|评星|推荐(?:程度|指数)"
_AUTHOR_OR_OVERALL_WORD = r"\b(?:overall|your|my|reviews?|reviewer|user)\b|总体|整体|综合|总评|用户|我的"
_RATING_PATTERNS = (
    rf"^(?=.*(?:{_AUTHOR_OR_OVERALL_WORD}))"
    rf".*(?:{_RATING_WORD})",
    _RATING_WORD,
    r"\boverall\b|(?:总体|整体)满意度",
)
_DATE_PATTERNS = (
    r"\b(?:publish|published|publication|posted|post|created|create|creation|submitted|submit|written|rated"
    r"|reviewed)\b|\b(?:review|comment)s? (?:date|time|datetime|timestamp)\b|^at$"
    r"|发[表布]|评[论价]|点评|创建|提交",
    r"\b(?:date|time|datetime|timestamp)\b|日期|时间",
)
# Aggregates, and the attributes of the item, of the author or of a reply.
_OTHER_RATING = re.compile(
    r"\b(?:avg|average|mean|total|count|num|number|votes?|helpful|helpfulness|max|min|scale|id|place|business"
    r"|imdb|sentiment|confidence|predicted|subratings)\b|平均|人数|豆瓣评分"
)
_OTHER_DATE = re.compile(
    r"\b(?:release|released|birth|birthday|dob|born|reply|replied|owner|scraped|crawled|crawl|exported|joined"
    r"|user|member|author|due|expiry)\b|上映|出生|回复|注册|加入|采集|爬取|抓取"
)
_AUTHOR_NAME = re.compile(r"^(?:author|reviewer|user|critic)(?: ?(?:name|title))?$")
_FILM_SITE_NAME = re.compile(r"\b(?:letterboxd|imdb|tmdb|rotten tomatoes|rewatch)\b")
_LIBRARY_VALUE = re.compile(r"\b(?:library|branch)\b|图书馆|圖書館|分馆", re.IGNORECASE)
_DOMAIN_PATTERNS: dict[Domain, re.Pattern[str]] = {
    "movie": re.compile(r"\b(?:movie|film)(?:name|title|id)?\b|电影|電影|影片|片名"),
    "library": re.compile(r"\b(?:branch|branches|library|libraries)(?:name|id)?\b|[馆館]"),
}
_DOMAIN_ID_NAME = re.compile(r"^(?:movie|film|branch|library|电影|影片) ?(?:id|url|link)$")


def find_field_candidates(profiles: Profiles, field: str, input_format: InputFormat) -> list[str]:
    """Return the best columns for `field`. More than one means that they are equally good."""
    named_columns = find_candidate_columns(profiles, field, input_format)
    if getattr(input_format, f"{field}_field") != field or field not in _CONTENT_CHECKS:
        return named_columns
    # Outscraper writes the place's average as `rating`, beside `review_rating`.
    review_columns = [column for column in profiles if split_name(column) == f"review {field}"]
    if field == "rating" and len(review_columns) == 1 and profiles[review_columns[0]].has_ratings:
        return review_columns
    if named_columns == [field] and profiles[field].values:
        return named_columns
    # An empty column yields to any other: Google Maps scrapers write a null `rating` beside `stars`.
    for columns in _iterate_candidate_tiers(profiles, field, input_format):
        if matches := [column for column in columns if _CONTENT_CHECKS[field](profiles[column])]:
            return matches
    if field == "rating":
        # A `score` of 1,500 counts votes. Words stay, so that `evaluate` can report them.
        return [column for column in named_columns if not profiles[column].has_scalars]
    return named_columns


def _iterate_candidate_tiers(
    profiles: Profiles, field: str, input_format: InputFormat
) -> Iterator[list[str]]:
    names = {column: split_name(column) for column, profile in profiles.items() if profile.values}

    def search_names(pattern: str) -> list[str]:
        return [column for column, name in names.items() if re.search(pattern, name)]

    named_columns = find_candidate_columns(names, field, input_format)
    if field == "item":
        # Beside a film's name, `location` is the author's.
        yield [column for column in named_columns if names[column] != "location"]
        yield from map(search_names, _ITEM_PATTERNS)
        yield named_columns
        yield [column for column in search_names("^(?:name|title|名称)$") if _names_items(column, profiles)]
        yield search_names(_DOMAIN_ID_NAME.pattern)
        return
    yield named_columns
    excluded_pattern = _OTHER_RATING if field == "rating" else _OTHER_DATE
    names = {column: name for column, name in names.items() if not excluded_pattern.search(name)}
    if field == "rating":
        yield from map(search_names, _RATING_PATTERNS)
        yield [column for column in names if profiles[column].has_explicit_ratings]
    else:
        for columns in map(search_names, _DATE_PATTERNS):
            # An export often has the same time twice, as a date and in Unix time.
            yield [column for column in columns if profiles[column].has_dates]
            yield columns
        yield [column for column in names if profiles[column].has_dates]


def _names_items(column: str, profiles: Profiles) -> bool:
    """Whether a column called `name` or `title` holds items, and not authors or the titles of reviews."""
    profile, names = profiles[column], [split_name(name) for name in profiles]
    if profile.has_varied_prose and split_name(column) == "title" and not profile.has_repeated_values:
        return False
    if any(map(_FILM_SITE_NAME.search, names)) or (
        not profile.has_prose and profile.has_majority(_LIBRARY_VALUE.search)
    ):
        return True
    if split_name(column) == "title":
        return profile.has_repeated_values and len(profile.values) > 2
    return any(map(_AUTHOR_NAME.search, names)) and profile.has_repeated_values


_CONTENT_CHECKS: dict[str, Callable[[ColumnProfile], bool]] = {
    "item": lambda profile: not profile.has_dates,
    "rating": lambda profile: profile.has_ratings,
    "date": lambda profile: profile.has_timestamps,
}


def infer_rating_scale(profile: ColumnProfile) -> tuple[float, float] | None:
    """Return the bounds of the ratings' scale, or None unless over a tenth of the ratings exceed 5."""
    parsed_ratings = filter(None, map(parse_rating, profile.values))
    ratings = [rating for rating, scale_max in parsed_ratings if scale_max is None and 0 <= rating <= 100]
    # A single high value is a typing error, or the total in a last row.
    if sum(rating > 5 for rating in ratings) <= max(1, len(ratings) / 10) or len(set(ratings)) < 3:
        return None
    if max(ratings) <= 10:
        return (0 if min(ratings) < 1 else 1), 10
    # Douban's pages give stars in tenths.
    if set(ratings) <= {10, 20, 30, 40, 50}:
        return 10, 50
    return (
        (0, 100) if max(ratings) > 50 and 2 * sum(rating > 10 for rating in ratings) > len(ratings) else None
    )


def infer_domain(profiles: Profiles, item_columns: list[str]) -> Domain | None:
    """Return the domain of every row, or None if the columns imply no domain or both."""
    names = {column: split_name(column) for column in profiles}
    item_names = [
        name for column, name in names.items() if column in item_columns or _DOMAIN_ID_NAME.search(name)
    ]
    domains = {domain for domain, pattern in _DOMAIN_PATTERNS.items() if any(map(pattern.search, item_names))}
    if not domains and any(map(_FILM_SITE_NAME.search, names.values())):
        return "movie"
    if not domains and any(profiles[column].has_majority(_LIBRARY_VALUE.search) for column in item_columns):
        return "library"
    return domains.pop() if len(domains) == 1 else None
