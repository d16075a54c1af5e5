import sys

from reviewpulse import progress


def test_status_lines_are_printed_periodically_without_terminal(monkeypatch, capsys):
    assert list(progress.iterate_with_progress("ab", "Quick")) == ["a", "b"]
    monkeypatch.setattr(progress, "_STATUS_INTERVAL_SECONDS", -1)
    assert list(progress.iterate_with_progress("ab", "Slow")) == ["a", "b"]
    assert capsys.readouterr() == ("", "Slow: 1 (50%)\nSlow: 2 (100%)\n")


def test_terminal_progress_bar_is_written_to_stderr_only(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress.track_progress("Scoring") as update_progress:
        update_progress(1500, 0.5)
        print("result")
    stdout, stderr = capsys.readouterr()
    assert (stdout, "Scoring: 1,500" in stderr) == ("result\n", True)
