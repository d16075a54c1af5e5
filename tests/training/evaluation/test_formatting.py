from tests.support.cli_runner import run_cli


def test_scores_of_100_percent_fit_their_columns(tmp_path):
    rows = "A wonderful place and I love it,pos\nTerrible and rude staff,neg\n"
    (path := tmp_path / "a.csv").write_text("text,label\n" + rows * 20)
    output = run_cli("evaluate", path, "--domain", "library").stdout
    assert "en · library" in output
    assert "100.0 [100.0, 100.0]  100.0 [" in output
