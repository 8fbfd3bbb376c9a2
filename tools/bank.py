"""Grades the bank of right and wrong answers: `python -m tools.bank [NAME...] [--seeds N] [-v]`."""

import argparse
import functools
import os
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from grader.batch.grading import grade
from grader.course import find_course
from grader.limits import ONE_THREAD
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task, task_for
from grader.views.text import failure_text

ROOT = Path(__file__).parents[1]
course = find_course(ROOT)
EXERCISES = course.names


class Answer(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    right: bool
    why: str
    code: str
    exercise: str = ""
    named: str = ""  # words that the named mistake must hold; empty where none can be named
    kind: str = ""  # "device" or "builtin"
    source: str = ""  # where someone made this mistake

    def __str__(self) -> str:
        return f"{self.exercise}/{self.id}"

    def task(self) -> Task:
        """It may import the solutions of other exercises, as a student's own right answers."""
        return task_for(self.exercise, solutions() | {self.exercise: self.code.encode()})


@functools.cache
def solutions() -> dict[str, bytes]:
    return {file.stem: file.read_bytes() for file in (ROOT / "solutions").glob("*.py")}


def bank_file(exercise: str) -> dict[str, list[dict[str, str]]]:
    return tomllib.loads((ROOT / "tests" / "answers" / f"{exercise}.toml").read_text("utf-8"))


def answers(exercise: str) -> list[Answer]:
    entries = bank_file(exercise)["answer"]
    return [msgspec.convert(entry | {"exercise": exercise}, Answer) for entry in entries]


def solution_of(exercise: str) -> Answer:
    return Answer("solution", True, "", solutions()[exercise].decode(), exercise)


def named_mistake(result: ExerciseResult) -> str | None:
    """The one that the student is shown."""
    return result.failures[0].mistake if result.failures else None


def faults(answer: Answer, result: ExerciseResult) -> Iterator[str]:
    """How the grader was wrong about this answer."""
    mistake = named_mistake(result)
    if result.status != ("passed" if answer.right else "failed"):
        yield f"WRONG VERDICT {result.status} {result.error or ''}"
    elif mistake and not (answer.named and answer.named in mistake):
        yield f"MISNAMED, or the label {answer.named!r} is out of date: {mistake}"
    if (
        answer.kind == "builtin"
        and result.score
        and len({c.name.rpartition(".")[0] for c in result.checks[1:]}) == 1
    ):
        yield f"A BUILT-IN EARNS {result.score}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", help="the answers whose id holds this")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each first failure")
    args = parser.parse_args()
    os.environ.update(ONE_THREAD)
    names = course.select(args.names) or course.names
    bank = [
        a
        for name in names
        for a in [solution_of(name), *answers(name)]
        if (args.only or "") in a.id
    ]
    problems = named = 0
    for seed in range(args.seeds):
        results = grade(map(Answer.task, bank), Options(seed, args.device), jobs=args.jobs)
        for answer, result in zip(bank, results, strict=True):
            notes = list(faults(answer, result))
            problems += len(notes)
            named += bool(named_mistake(result)) and not notes
            if not answer.right and not notes and not named_mistake(result):
                notes = ["not named"]
            if notes or args.verbose:
                print(
                    f"seed {seed} {answer} ({result.score}): {'; '.join(notes) or 'ok'}", flush=True
                )
            if result.failures and (args.verbose or answer.right):
                print(f"[{result.failures[0].name}]\n{failure_text(result.failures[0])}\n")
    wrong = sum(not answer.right for answer in bank)
    print(
        f"{len(bank) - wrong} right and {wrong} wrong answers under {args.seeds} seeds: "
        f"{problems} faults, {named / (wrong * args.seeds or 1):.1%} of mistakes named"
    )
    return int(problems > 0)


if __name__ == "__main__":
    sys.exit(main())
