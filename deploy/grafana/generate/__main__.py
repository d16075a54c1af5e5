"""Writes the dashboards that Grafana loads."""

from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.grafana.generate.operations import build_operations_dashboard
from deploy.grafana.generate.sentiment import build_sentiment_dashboard

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "dashboards"


def generate_dashboard_files() -> dict[str, str]:
    encoder = JSONEncoder(sort_keys=True, indent=1)
    dashboards = {
        "operations.json": build_operations_dashboard(),
        "sentiment.json": build_sentiment_dashboard(),
    }
    return {file_name: encoder.encode(dashboard) + "\n" for file_name, dashboard in dashboards.items()}


if __name__ == "__main__":
    for file_name, content in generate_dashboard_files().items():
        (OUTPUT_DIRECTORY / file_name).write_text(content, "utf-8")
