"""Fixtures for a real Chromium. A script error, console message or network request fails the test."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.cli_runner import run_cli
from tests.support.external_tools import require_dependency
from tests.support.wait import TIMEOUT_SECONDS


@pytest.fixture(scope="module")
def browser():
    chromium_path = require_dependency(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


@pytest.fixture
def open_report(browser):
    # West of UTC, a date that the script formats in local time is off by one day.
    with browser.new_context(timezone_id="America/Los_Angeles") as context:
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page, errors, requested_urls, opened_urls = context.new_page(), [], set(), set()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        # Chromium loads the icon of a date input from an internal data: URL.
        page.on("request", lambda request: request.url.startswith("data:") or requested_urls.add(request.url))

        def open_page(path, fragment=""):
            opened_urls.add(path.as_uri())
            page.goto(f"{path.as_uri()}#{fragment}")
            page.wait_for_selector("#summary dt")
            return page

        yield open_page
    assert (errors, requested_urls) == ([], opened_urls)


@pytest.fixture(scope="module")
def generate_report(tmp_path_factory):
    """A function that runs `report` on a JSON Lines file of `rows`, and returns the page's path."""

    def run_report_command(rows, *flags):
        directory = tmp_path_factory.mktemp("report")
        input_path, output_path = directory / "in.jsonl", directory / "page.html"
        input_path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        result = run_cli("report", input_path, "--output", output_path, *flags)
        assert result.returncode == 0, result.stderr
        return output_path

    return run_report_command
