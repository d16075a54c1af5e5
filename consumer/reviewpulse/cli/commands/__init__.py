"""One module per command. A command function's docstring is its `--help` text."""
