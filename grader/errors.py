"""Errors that the command line turns into a message and an exit code."""


class UsageError(Exception):
    """The user asked for something impossible. The message names the cause and the remedy."""


class Cancelled(BaseException):
    """The verdict is no longer wanted."""
