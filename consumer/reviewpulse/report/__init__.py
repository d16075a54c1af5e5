"""The offline HTML report. Python collects one row per review, and the page's script aggregates the rows."""
