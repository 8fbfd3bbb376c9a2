"""`grade verify`: tests a course's checks on its solutions, mistakes, answers and mutants."""

import ast
import doctest
import multiprocessing
import textwrap
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from msgspec.structs import replace

from grader import sources
from grader.authoring.answers import Answer, bank_of, task_with
from grader.authoring.examples import example_faults
from grader.authoring.mutants import mutants_of
from grader.checking.house_rules import BUILT_INS
from grader.checking.judge import Judge
from grader.checking.parts import parts_of
from grader.checking.session import Session
from grader.checking.solutions import solution_of, wrong_answer
from grader.checking.transcript import transcript_of
from grader.errors import CourseError, UsageError
from grader.kit.part import Mistake, Part
from grader.options import Options
from grader.results import ExerciseResult
from grader.sources import Task
from grader.views.terminal import say
from grader.views.text import failure_text
from grader.worker import state

FIGURES = ["cases", "mistakes", "right answers", "wrong answers", "wrong answers named", "mutants"]
MUTANT_LIMITS = {"call_seconds": 1.5, "memory_mb": 512}  # many of them never end


@dataclass
class Plan:
    options: Options
    seeds: int = 1
    mutants: bool = False
    show: str | None = None  # prints the report of each wrong answer whose name holds this


class Verifier:
    """Each method yields the problems that it finds in one exercise."""

    def __init__(self, judge: Judge, plan: Plan, name: str) -> None:
        self.judge, self.plan, self.name = judge, plan, name
        self.options, self.course = plan.options, plan.options.course
        self.tally = Counter(dict.fromkeys(FIGURES, 0))

    def problems(self) -> Iterator[str]:
        try:
            yield from self.lesson()
            for turn in range(self.plan.seeds):
                yield from self.under_seed(turn)
            for part in parts_of(self.course, self.name):
                for mistake in part.mistakes:
                    yield from self.mistake(part, mistake)
            if self.plan.mutants:
                yield from self.mutants()
        except CourseError as error:
            yield str(error)

    def grade(self, code: str, options: Options) -> ExerciseResult:
        usual, self.judge.options = self.judge.options, options
        try:
            return self.judge(task_with(self.course, self.name, code))
        finally:
            self.judge.options = usual

    def lesson(self) -> Iterator[str]:
        if self.grade(self.course.stub(self.name).decode(), self.options).status != "todo":
            yield "Its stub does not count as not started."
        if not self.course.hints(self.name):
            yield "Its checks file has no HINTS."
        for part in parts_of(self.course, self.name):
            yield from (
                f"The check {c.name} has no docstring." for c in part.checks if not c.description
            )
        names = vars(solution_of(self.course, self.name).main)
        for node in ast.walk(sources.parse(self.course.solutions()[self.name])):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                text, said = ast.get_docstring(node) or "", list[str]()
                test = doctest.DocTestParser().get_doctest(text, dict(names), self.name, None, 0)
                with state.borrowed("cpu"):
                    if doctest.DocTestRunner(verbose=False).run(test, out=said.append).failed:
                        yield "An example in a docstring is wrong.\n" + said[0].split("\n", 2)[2]

    def under_seed(self, turn: int) -> Iterator[str]:
        """Under the first seed, everything. Under the others, the verdict, and no false name."""
        options = replace(self.options, seed=self.options.seed + turn, stops_early=turn > 0)
        label = f"Seed {options.seed}: " if self.plan.seeds > 1 else ""
        for part in parts_of(self.course, self.name):
            transcript = transcript_of(options, part)
            yield from (label + complaint for complaint in transcript.unfair)
            own = [group for group in transcript.groups if group.marks == group.check]
            self.tally["cases"] += sum(len(group.cases) for group in own) * (not turn)
        solution = Answer(
            "solution", True, self.course.solution_file(self.name).read_text("utf-8-sig")
        )
        for answer in [solution, *bank_of(self.course, self.name).answers]:
            result = self.grade(answer.code, options)
            source = "The " if answer is solution else f"In tests/answers/{self.name}.toml, "
            found = [*verdict_faults(answer, result)]
            if not turn and not found:
                found = [*self.finer_faults(answer, result)]
            yield from (f"{label}{source}{answer.id} {fault}{report(result)}" for fault in found)

    def finer_faults(self, answer: Answer, result: ExerciseResult) -> Iterator[str]:
        self.tally["right answers" if answer.right else "wrong answers"] += 1
        self.tally["wrong answers named"] += bool(named_mistake(result))
        self.show(answer.id, result)
        if answer.named and not named_mistake(result):
            yield f"is not told its mistake, {answer.named!r}."
        if answer.marks and not answer.marks[0] <= (result.score or 0) <= answer.marks[1]:
            yield "earns {}, not {} to {}.".format(result.score, *answer.marks)
        if answer.kind == "builtin" and not any(
            c.name.endswith(BUILT_INS.name) for c in result.failures
        ):
            yield "is not caught using a built-in."
        yield from example_faults(self.course, self.name, answer.code, result)

    def mistake(self, part: Part, mistake: Mistake) -> Iterator[str]:
        """Each is its own test: it has to fail, and to be named as itself."""
        self.tally["mistakes"] += 1
        options = replace(self.options, device="cpu", stops_early=True)
        runner = wrong_answer(self.course, part, mistake)
        result = Session(Task(self.name, {}), options, runner, only=part.name).grade()
        which = f"The mistake {textwrap.shorten(mistake.message, 60)!r} ({mistake.variant})"
        if not result.failures:
            yield f"{which} passes every check."
        elif named_mistake(result) != mistake.message:
            yield f"{which} is not named as itself.{report(result)}"
        else:
            self.show(mistake.message, result)

    def mutants(self) -> Iterator[str]:
        limits = replace(self.options.limits, **MUTANT_LIMITS)
        options = replace(self.options, limits=limits, stops_early=True)
        explained = {entry.mutant for entry in bank_of(self.course, self.name).equivalent}
        survivors = set()
        for label, code in mutants_of(self.course.solutions()[self.name]):
            self.tally["mutants"] += 1
            result = self.grade(code, options)
            if result.status == "passed":
                survivors.add(label)
            if result.error:
                yield f"The mutant {label!r} breaks the checks.\n{result.error}"
        self.tally["mutants pass"] = len(survivors)
        yield from (
            f"The mutant {label!r} passes. Mend the checks, or list it as [[equivalent]]."
            for label in sorted(survivors - explained)
        )
        yield from (
            f"{label!r} is listed, but is no survivor." for label in sorted(explained - survivors)
        )

    def show(self, title: str, result: ExerciseResult) -> None:
        if self.plan.show is not None and self.plan.show in title and result.failures:
            say(f"{self.name}: {title}{report(result)}\n")


def named_mistake(result: ExerciseResult) -> str | None:
    """The one that the student is shown."""
    return result.failures[0].mistake if result.failures else None


def verdict_faults(answer: Answer, result: ExerciseResult) -> Iterator[str]:
    mistake, words = named_mistake(result), answer.named or answer.maybe_named
    if result.status != ("passed" if answer.right else "failed"):
        yield f"is {'right' if answer.right else 'wrong'}, but its verdict is: {result.status}."
    elif mistake and not (words and words in mistake):
        yield f"is told a mistake that does not hold the words of its `named`, {words!r}."


def report(result: ExerciseResult) -> str:
    texts = [f"[{f.name}, {result.score} points]\n{failure_text(f)}" for f in result.failures[:1]]
    return "".join(f"\n{textwrap.indent(text, '    ')}" for text in [*texts, result.error] if text)


def verify_each(plan: Plan, names: list[str]) -> Counter[str]:
    total: Counter[str] = Counter()
    with Judge(plan.options) as judge:
        judge.warm_up()
        for name in names:
            verifier = Verifier(judge, plan, name)
            for problem in verifier.problems():
                verifier.tally["problems"] += 1
                say(f"{name}: {problem}")
            say(f"{name}: {summary(verifier.tally)}")
            total += verifier.tally
    return total


def summary(tally: Counter[str]) -> str:
    figures = [f"{count} {what}" for what, count in tally.items() if count and what != "problems"]
    verdict = f"FAILED, problems: {tally['problems']}" if tally["problems"] else "ok"
    return f"{verdict} ({', '.join(figures)})" if figures else verdict


def verify(plan: Plan, names: list[str], jobs: int) -> int:
    if plan.options.course.sealed:
        raise UsageError("A handout holds no solutions to verify. Run this in the course's folder.")
    if (jobs := min(jobs, len(names))) == 1:
        total = verify_each(plan, names)
    else:
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
            shares = [names[turn::jobs] for turn in range(jobs)]
            total = sum(pool.map(verify_each, [plan] * jobs, shares), Counter[str]())
    if len(names) > 1:
        say(f"\nAll {len(names)}: {summary(total)}")
    return int(total["problems"] > 0)
