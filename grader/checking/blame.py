"""Sends the student to an earlier exercise whose own fault showed in this one."""

from collections.abc import Callable

from grader.checking.unreadable import FILE_RUNS
from grader.course import Course
from grader.messages import Message
from grader.results import CheckResult, ExerciseResult
from grader.sources import Task

NOT_WRITTEN = "Fix {name} first: this file uses it, and it is not written yet."
FAILS = "Fix {name} first: this file uses it, and it fails its own checks."


def blamed(failure: CheckResult) -> str | None:
    """The exercise that this failure says to fix first."""
    mistake = failure.mistake
    is_blame = isinstance(mistake, Message) and mistake.template in (NOT_WRITTEN, FAILS)
    return mistake.arguments["name"] if mistake and is_blame else None


def blame_earlier(
    course: Course,
    task: Task,
    failures: list[CheckResult],
    used: dict[str, list[str]],
    grade: Callable[[Task], ExerciseResult],
) -> None:
    passing: set[str] = set()
    for name in course.names[: course.names.index(task.name)]:
        involved = [
            (failure, functions)
            for failure in failures
            if (functions := functions_involved(task, name, failure, used.get(failure.name, [])))
            if name in task.files and not blamed(failure)
        ]
        if not involved:
            continue
        if not course.is_graded(name) and not course.is_untouched(name, task.files[name]):
            continue  # a handout has no checks for it
        own = course.task(name, task.files)
        own.filenames = task.filenames
        earlier = grade(own)
        for failure, functions in involved:
            is_unexplained = failure is failures[0] and not failure.mistake
            if is_cause(course, earlier, failure, functions, is_unexplained):
                failure.mistake = Message(
                    NOT_WRITTEN if earlier.status == "todo" else FAILS, name=name
                )
                failure.mistake_id = failure.mistake.id
            elif FILE_RUNS in functions and not earlier.failures:
                passing.add(name)
    for failure in failures:
        failure.location = where_to_look(task, failure, passing)


def where_to_look(task: Task, failure: CheckResult, passing: set[str]) -> str | None:
    """The line that raised, unless it is right: then the line that called it."""
    way = (failure.location or "").split("\n")
    if blamed(failure):
        return way[-1] or None
    while len(way) > 1 and any(is_in(task, name, way[-1]) for name in passing):
        way.pop()
    return "\n".join(way) or None


def is_in(task: Task, name: str, place: str) -> bool:
    return place.startswith(f"{task.filename(name)},")


def functions_involved(task: Task, name: str, failure: CheckResult, used: list[str]) -> set[str]:
    functions = {label.partition(".")[2] for label in used if label.startswith(f"{name}.")}
    *callers, last = (failure.location or "").split("\n")
    is_there = is_in(task, name, last)
    if task.filename(name) == task.filename(task.name):  # one notebook answers both
        is_there = is_there and bool(callers and functions)
    return functions | ({FILE_RUNS} if is_there else set())


def is_cause(
    course: Course,
    earlier: ExerciseResult,
    failure: CheckResult,
    functions: set[str],
    is_unexplained: bool,
) -> bool:
    """It is if it raised, is wrong on ordinary values, or breaks the very same rule.

    Its rarer faults count when nothing else explains the failure.
    """
    from grader.checking.parts import parts_of

    if earlier.status == "todo" or earlier.failures and FILE_RUNS in functions:
        return True
    parts = parts_of(course, earlier.name)
    for own in earlier.failures:
        function, _, check = own.name.rpartition(".")
        [part] = [part for part in parts if part.name == function] or parts[:1]
        is_basic = any(declared.basic for declared in part.checks if declared.name == check)
        is_same = check == failure.name.rpartition(".")[2] or own.kind == failure.kind == "gradient"
        is_rare = own.kind != "contract" and is_unexplained
        if part.name in functions and (is_basic or is_same or is_rare):
            return True
    return False
