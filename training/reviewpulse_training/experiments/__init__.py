"""The experiments of the two papers. Each generates the rows of a Markdown table."""
