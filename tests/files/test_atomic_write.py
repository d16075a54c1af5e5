import pytest

from reviewpulse.atomic_write import write_atomically, write_bytes_atomically


def test_destination_changes_only_when_the_block_exits(tmp_path):
    (path := tmp_path / "state").write_text("old")
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


def test_interruption_preserves_the_destination_and_deletes_the_temporary_file(tmp_path):
    (path := tmp_path / "state").write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_stale_temporary_file_is_overwritten(tmp_path):
    (tmp_path / "state.partial").write_text("from a killed process")
    write_bytes_atomically(path := tmp_path / "state", b"new")
    assert path.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [path]
