"""Runs a real Prometheus server on loopback."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from tests.support.metrics_client import get_base_url, get_http_status
from tests.support.wait import wait_until

requires_prometheus = pytest.mark.skipif(
    not (os.environ.get("CI") or (shutil.which("prometheus") and shutil.which("promtool"))),
    reason="prometheus and promtool are not on PATH. Install Prometheus to run this test.",
)


class Prometheus:
    def __init__(self, url, targets_directory):
        self._url, self._targets_directory = url, targets_directory

    def add_target(self, service):
        """Scrape the service under the job `reviewpulse`, and return its `instance` label."""
        instance = get_base_url(service).removeprefix("http://")
        temporary_path = self._targets_directory / "target.partial"
        temporary_path.write_text(json.dumps([{"targets": [instance]}]))
        temporary_path.rename(self._targets_directory / f"{service.process.pid}.json")
        return instance

    def call_api(self, path, **parameters):
        with urlopen(f"{self._url}/api/v1/{path}?{urlencode(parameters)}") as response:
            return json.load(response)["data"]

    def query_series(self, query, **parameters):
        """Return a (labels, value) pair for each series."""
        results = self.call_api("query", query=query, **parameters)["result"]
        return [(result["metric"], float(result["value"][1])) for result in results]

    def query_values(self, query):
        return [value for _, value in self.query_series(query)]

    def wait_for_series(self, query):
        return wait_until(lambda: self.query_series(query), query)

    def wait_for_scrape(self, after=None):
        self.wait_for_series(f"min(timestamp(reviewpulse_ready)) > {after or time.time()}")


@contextmanager
def run_prometheus(directory, scrape_interval):
    targets_directory, log_path = directory / "targets", directory / "prometheus.log"
    targets_directory.mkdir()
    scrape_config = {
        "job_name": "reviewpulse",
        "file_sd_configs": [{"files": [f"{targets_directory}/*.json"]}],
    }
    config_path = directory / "prometheus.yml"
    config_path.write_text(
        json.dumps({"global": {"scrape_interval": scrape_interval}, "scrape_configs": [scrape_config]})
    )
    flags = [
        f"--config.file={config_path}",
        f"--storage.tsdb.path={directory / 'data'}",
        "--web.listen-address=127.0.0.1:0",
        "--scrape.discovery-reload-interval=100ms",
    ]
    with (
        log_path.open("wb") as log_file,
        subprocess.Popen(["prometheus", *flags], stderr=log_file) as process,
    ):

        def match_listen_address():
            assert process.poll() is None, log_path.read_text()
            return re.search(r'"Listening on".* address=(127.0.0.1:\d+)\s', log_path.read_text())

        try:
            url = f"http://{wait_until(match_listen_address, 'Prometheus to listen')[1]}"
            wait_until(lambda: get_http_status(f"{url}/-/ready") == 200, "Prometheus to be ready")
            yield Prometheus(url, targets_directory)
        finally:
            process.kill()
