"""Errors that the command line turns into a message and an exit code."""


class UsageError(Exception):
    """The user asked for something impossible. The message names the cause and the remedy."""


class CourseError(Exception):
    """A file of the course is broken. It is for the author to mend, and is no student's zero."""


class Cancelled(BaseException):
    """The verdict is no longer wanted."""
