import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from reviewpulse.errors import UserError
from reviewpulse.local_kafka.jars import fetch_jars, find_central_mirror


def write_maven_settings(path, *mirrors):
    entries = "".join(
        f"<mirror><mirrorOf>{mirror_of}</mirrorOf><url>{url}</url></mirror>" for mirror_of, url in mirrors
    )
    path.write_text(f'<settings xmlns="urn:settings"><mirrors>{entries}</mirrors></settings>')
    return path


@pytest.fixture(scope="module")
def jars():
    return fetch_jars(os.environ.get("REVIEWPULSE_MAVEN_REPOSITORY"))


@pytest.fixture
def repository(jars, tmp_path):
    """The URL and root directory of a local HTTP server that serves the real jars."""
    root_directory = tmp_path / "repository"
    shutil.copytree(os.path.commonpath(jars), root_directory, copy_function=os.symlink)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root_directory)
    ) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", root_directory
        server.shutdown()


@pytest.mark.parametrize(
    ("mirrors", "expected_url"),
    [
        ([], None),
        ([("snapshots", "a")], None),
        ([("*,!central", "a")], None),
        ([("external:*", "a")], "a"),
        ([("snapshots, central", "a")], "a"),
        ([("*", "a"), ("central", "b")], "b"),
        ([("*", "a"), ("*", "b")], "a"),
        ([("*", "a"), ("external:*", "b")], "a"),
    ],
)
def test_mirror_selection_matches_maven_precedence(tmp_path, mirrors, expected_url):
    assert find_central_mirror([write_maven_settings(tmp_path / "settings.xml", *mirrors)]) == expected_url


def test_first_file_with_mirror_is_used_and_variables_are_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("MIRROR_HOST", "third")
    settings_files = [
        tmp_path / "absent.xml",
        write_maven_settings(tmp_path / "user.xml", ("*", "${env.MIRROR_HOST}/maven")),
        write_maven_settings(tmp_path / "global.xml", ("*", "other")),
    ]
    assert find_central_mirror(settings_files) == "third/maven"


def test_malformed_settings_error_names_file(tmp_path):
    (tmp_path / "settings.xml").write_text("<settings>")
    with pytest.raises(UserError, match=r"settings\.xml.*--maven-repository"):
        find_central_mirror([tmp_path / "settings.xml"])


def test_cached_jars_need_no_network(jars, repository, unreachable_address, tmp_path):
    cached_jars = fetch_jars(repository[0], tmp_path / "cache")
    assert [jar.name for jar in cached_jars] == [jar.name for jar in jars]
    assert fetch_jars(f"http://{unreachable_address}", tmp_path / "cache") == cached_jars


def test_jar_with_wrong_checksum_is_not_cached(jars, repository, tmp_path):
    url, root_directory = repository
    served_path = next(root_directory.rglob(jars[0].name))
    served_path.unlink()
    served_path.write_bytes(b"not the jar")
    with pytest.raises(UserError, match="does not match"):
        fetch_jars(url, tmp_path / "cache")
    assert not list((tmp_path / "cache").rglob(served_path.name))


def test_unreachable_mirror_error_has_address_without_password(unreachable_address, tmp_path):
    with pytest.raises(UserError, match="--maven-repository") as error_info:
        fetch_jars(f"http://ada:sesame@{unreachable_address}", tmp_path)
    assert unreachable_address in str(error_info.value)
    assert "sesame" not in str(error_info.value)
