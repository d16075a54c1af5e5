"""The exception for invalid input, configuration or environment."""


class UserError(Exception):
    """An error that the user can correct. The CLI prints its message without a traceback."""
