"""Where the workers for other people's code come from."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from grader.cache import Cache
from grader.options import Options
from grader.sandbox.confinement import Sandbox, require_confinement
from grader.sandbox.mounts import course_folders
from grader.sandbox.templates import Templates, unconfined_templates


def answers_of(options: Options) -> list[Path]:
    """The course, and the cache, which holds the right replies."""
    cache = Cache.of_user().folder
    with contextlib.suppress(OSError):  # it must exist to be covered
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    return [*course_folders(options.course.folder), cache]


def templates_for(
    options: Options, confined: bool, private: Iterable[Path]
) -> contextlib.AbstractContextManager[Templates]:
    if not confined:
        return unconfined_templates()
    require_confinement()
    return contextlib.closing(Sandbox(options.device, [*private, *answers_of(options)]))
