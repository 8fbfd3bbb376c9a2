"""Our own course, for the tests and the benchmark."""

from pathlib import Path

from grader.authoring.answers import Answer, bank_of
from grader.course import find_course

ROOT = Path(__file__).parents[1]
course = find_course(ROOT)
EXERCISES = course.names


def solutions() -> dict[str, bytes]:
    return course.solutions()


def answers(exercise: str) -> list[Answer]:
    return bank_of(course, exercise).answers
