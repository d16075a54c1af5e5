"""Output formatting: styled text for a terminal, and JSON Lines for a pipe or a file."""
