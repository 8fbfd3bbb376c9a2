"""How much of a download may be unpacked: for the whole class, and for one student."""

from grader.errors import UsageError
from grader.limits import MB, Limits

SHARES = 4  # one student may use this part of the limit, so none can exhaust it alone


def share_mb(limits: Limits) -> float:
    return limits.archive_mb / SHARES


def require_room(unpacked: int, limits: Limits) -> None:
    if unpacked > limits.archive_mb * MB:
        raise UsageError(
            f"The zips and Python files of this class come to over {limits.archive_mb:g} MB. "
            "Zipped virtual environments are the usual cause. To grade it all the same, set "
            "GRADLINGS_ARCHIVE_MB to a larger number."
        )
