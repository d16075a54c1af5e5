"""The training commands. Each imports torch only when it runs, so that `--help` stays fast."""
