"""Downloads Kafka's jars into the user's cache directory, and verifies them against `jars.txt`."""

import logging
import os
import re
import shutil
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pooch

from reviewpulse.errors import UserError

MAVEN_CENTRAL = "https://repo.maven.apache.org/maven2"


def fetch_jars(repository: str | None = None, cache_directory: Path | None = None) -> list[Path]:
    """Return the broker's class path. `repository` defaults to Maven's configured mirror, then Central."""
    repository = repository or find_central_mirror(_list_maven_settings_files()) or MAVEN_CENTRAL
    cache_directory = cache_directory or pooch.os_cache("reviewpulse") / "jars"
    downloader = pooch.create(cache_directory, base_url=repository.rstrip("/") + "/")
    downloader.load_registry(Path(__file__).with_name("jars.txt"))
    pooch.get_logger().setLevel(logging.WARNING)
    if not all((cache_directory / maven_path).exists() for maven_path in downloader.registry):
        print(f"Fetching Apache Kafka (45 MB) into {cache_directory}", file=sys.stderr)
    try:
        for maven_path in downloader.registry:
            # pooch's directory creation is not thread-safe.
            (cache_directory / maven_path).parent.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(4) as executor:
            return [Path(path) for path in executor.map(downloader.fetch, downloader.registry)]
    except (OSError, ValueError) as error:
        message = (
            f"Cannot fetch Apache Kafka from {repository}: {error}\n"
            "To use a mirror of Maven Central, set --maven-repository or REVIEWPULSE_MAVEN_REPOSITORY."
        )
        raise UserError(re.sub(r"://[^/\s]*@", "://", message)) from error


def find_central_mirror(settings_files: Iterable[Path]) -> str | None:
    """Return the URL of the first mirror of Maven Central in `settings_files`, or None."""
    for path in filter(Path.is_file, settings_files):
        try:
            mirrors = ElementTree.parse(path).findall("{*}mirrors/{*}mirror")
        except ElementTree.ParseError as error:
            raise UserError(f"Cannot read {path}: {error}. Fix it, or set --maven-repository.") from error
        mirror_urls: dict[str, str] = {}
        for mirror in mirrors:
            repository_ids = mirror.findtext("{*}mirrorOf", "").replace(",", " ").split()
            if "!central" not in repository_ids:
                for repository_id in repository_ids:
                    mirror_urls.setdefault(repository_id, mirror.findtext("{*}url", "").strip())
        # As in Maven, an exact match on `central` takes precedence over the first wildcard.
        wildcard_urls = (url for pattern, url in mirror_urls.items() if pattern in ("*", "external:*"))
        if url := mirror_urls.get("central") or next(wildcard_urls, None):
            return re.sub(r"\$\{env\.(\w+)\}", lambda match: os.environ.get(match[1], ""), url)
    return None


def _list_maven_settings_files() -> list[Path]:
    paths = [Path.home() / ".m2" / "settings.xml"]
    if maven_executable := shutil.which("mvn"):
        paths.append(Path(maven_executable).resolve().parent.parent / "conf" / "settings.xml")
    return paths
