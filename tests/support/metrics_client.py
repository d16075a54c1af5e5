"""An HTTP client for the metrics and probe endpoints of a running service."""

from urllib.error import HTTPError
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families


def get_base_url(service):
    return service.wait_for_output(r"metrics at (http://[\d.:]+)/metrics")[1]


def get_http_status(url):
    try:
        return urlopen(url).status
    except HTTPError as error:
        return error.code


def get_metric_samples(service, name):
    """Scrape `service`, and return the samples of the metric `reviewpulse_{name}`."""
    response_text = urlopen(f"{get_base_url(service)}/metrics").read().decode()
    return [
        sample
        for family in text_string_to_metric_families(response_text)
        for sample in family.samples
        if sample.name == f"reviewpulse_{name}"
    ]
