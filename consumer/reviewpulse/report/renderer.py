"""Inlines the data, the stylesheet and the scripts into one HTML file that makes no network request."""

import gzip
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

import msgspec

from reviewpulse.report.page_data import PageData

# Concatenated in this order into one module, so they share a scope.
_SCRIPT_FILES = (
    *(
        "statistics.js",
        "significance.js",
        "periods.js",
        "elements.js",
        "tables.js",
        "search.js",
        "phrases.js",
    ),
    *("address.js", "filters.js", "charts.js", "findings.js", "examples.js", "main.js"),
)


def render_page(page_data: PageData, title: str) -> bytes:
    stylesheet = _read_asset("page.css")
    script = "\n".join(map(_read_asset, _SCRIPT_FILES))
    page = Template(_read_asset("page.html")).substitute(
        title=escape(title),
        style=stylesheet,
        style_hash=_compute_csp_hash(stylesheet),
        script=script,
        script_hash=_compute_csp_hash(script),
        # Base64 prevents a review's text from closing the enclosing <script> element.
        data=b64encode(gzip.compress(msgspec.json.encode(page_data), compresslevel=4, mtime=0)).decode(),
    )
    return page.encode(errors="replace")  # `title` may contain a file name that is not valid Unicode.


def _read_asset(file_name: str) -> str:
    return files("reviewpulse.report").joinpath("assets", file_name).read_text("utf-8")


def _compute_csp_hash(source: str) -> str:
    """Return the Content-Security-Policy hash that allows the inline `source`."""
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()
