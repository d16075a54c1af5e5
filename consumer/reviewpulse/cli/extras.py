"""Finds the extra that provides a missing module, and builds the command that installs it."""

import json
import re
import shlex
import sys
from importlib.metadata import distribution, requires
from urllib.parse import unquote, urlsplit

_REQUIREMENT_BY_PACKAGE = {"sklearn": "scikit-learn", "scipy": "scikit-learn"}


def find_extra(module_name: str) -> str | None:
    """Return the smallest extra, other than `dev`, that installs `module_name`."""
    package = module_name.partition(".")[0]
    distribution_name = _REQUIREMENT_BY_PACKAGE.get(package, package).replace("_", "-").lower()
    requirements_by_extra: dict[str, list[str]] = {}
    for requirement in requires("reviewpulse") or ():
        if match := re.match(r"([\w.-]+).*extra == ['\"]([\w-]+)", requirement):
            requirements_by_extra.setdefault(match[2], []).append(match[1].lower())
    # In the metadata, an extra repeats the requirements of the extras that it includes.
    candidates = [
        extra
        for extra, requirements in requirements_by_extra.items()
        if distribution_name in requirements and extra != "dev"
    ]
    return min(candidates, key=lambda extra: len(requirements_by_extra[extra]), default=None)


def build_install_command(extra: str) -> str:
    """Return a shell command that installs `extra` from the same source as the installed distribution.

    The command has a direct URL, because a package named reviewpulse on a public index is not this project.
    """
    installed_distribution = distribution("reviewpulse")
    if (installed_distribution.read_text("INSTALLER") or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]  # A uv environment has no pip.
    else:
        command = [sys.executable, "-m", "pip", "install"]
    # PEP 610 defines direct_url.json.
    origin = json.loads(installed_distribution.read_text("direct_url.json") or '{"url": "URL_OF_THE_WHEEL"}')
    url = origin["url"]
    if vcs_info := origin.get("vcs_info"):
        url = f"{vcs_info['vcs']}+{url}@{vcs_info['commit_id']}"
    if origin.get("dir_info", {}).get("editable"):
        return shlex.join([*command, "--editable", f"{unquote(urlsplit(url).path)}[{extra}]"])
    return shlex.join([*command, f"reviewpulse[{extra}] @ {url}"])
