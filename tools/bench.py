"""Measures speed and memory against `import torch`: `python -m tools.bench [PART...]`.

T and M are the wall time and the peak memory of `python -c "import torch"`. They are measured just
before and just after each row, because a shared machine's speed drifts.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import nbformat

from grader.batch.grading import cores
from grader.files import write_all
from grader.limits import ONE_THREAD
from grader.student.workbook import write_workbook
from tools import bank
from tools.bank import EXERCISES, course

CORE = ["data_iter", "sgd", "closed_form", "softmax", "cross_entropy", "relu", "mlp_forward"]
TRAINS_A_NETWORK = ["train_linreg", "linreg_concise", "train_softmax", "train_mlp"]
REPEATS = 5
PEER_SAMPLE = 10  # submissions, since the peers are slow
TRAINING = """%matplotlib inline
features, labels = torch.randn(1000, 2), torch.randn(1000, 1)
w = torch.zeros(2, 1, requires_grad=True)
for epoch in range(1000):
    for X, y in data_iter(10, features, labels):
        ((X @ w - y) ** 2).sum().backward()
        sgd([w], 0.03, 10)
"""


class Cost(NamedTuple):
    seconds: float
    memory: float  # of the largest process


def run(*words: object, cwd: Path, env: dict[str, str] | None = None) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, *map(str, words)]
    process = subprocess.Popen(
        command, cwd=cwd, env=os.environ | (env or {}), stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, usage.ru_maxrss)


def median_of(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def median(measure: Callable[[], Cost]) -> Cost:
    return median_of([measure() for _ in range(REPEATS)])


def sample(name: str, right: bool, rng: random.Random) -> str:
    """An answer from the bank, made unique so that no remembered result applies."""
    answers = [answer for answer in bank.answers(name) if answer.right == right]
    return f"{rng.choice(answers).code}# {uuid.uuid4()}\n"


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.rng = folder, random.Random(0)
        write_workbook(course, folder, EXERCISES)
        self.imports: list[Cost] = []
        self.unit()
        print(f"On {cores()} cores\n")

    def unit(self) -> Cost:
        """T and M, for the work that was done since the last call."""
        self.imports += [run("-c", "import torch", cwd=self.folder) for _ in range(3)]
        return median_of(self.imports[-6:])

    def row(
        self, work: str, target: float | None, cost: Cost, share: int = 1, unit: Cost | None = None
    ) -> None:
        unit = unit or self.unit()
        ratio = cost.seconds / share / unit.seconds
        aim = f"{'meets' if ratio <= target else 'MISSES'} {target:g} T" if target else ""
        memory = f"{cost.memory / unit.memory:.2f} M" if cost.memory else ""
        print(f"{work:<44}{ratio:7.3f} T  {memory:<8}T={unit.seconds:.2f}s  {aim}", flush=True)

    def grade(self, *words: object) -> Cost:
        return run("-m", "grader", *words, cwd=self.folder)

    def save(self, name: str, code: str) -> None:
        (self.folder / "exercises" / f"{name}.py").write_text(code, "utf-8")

    def edit_and_check(self, right: bool) -> Cost:
        self.save("softmax", sample("softmax", right, self.rng))
        return self.grade("softmax")

    def solve_all(self) -> None:
        shutil.copytree(bank.ROOT / "solutions", self.folder / "exercises", dirs_exist_ok=True)

    def first_time(self) -> Cost:
        shutil.rmtree(os.environ["GRADLINGS_CACHE"], ignore_errors=True)
        return self.edit_and_check(True)

    def check(self) -> None:
        self.row("grade, nothing started", 0.12, median(self.grade))
        self.row("grade softmax, the first time ever", 1.8, median(self.first_time))
        self.row("grade softmax, right", 1.1, median(lambda: self.edit_and_check(True)))
        self.row("grade softmax, wrong", 1.1, median(lambda: self.edit_and_check(False)))
        self.solve_all()
        pytest = "-m", "pytest", "exercises/softmax.py"
        self.row("pytest exercises/softmax.py", 2, median(lambda: run(*pytest, cwd=self.folder)))
        self.row("all solutions, still to draw, each", None, self.grade(), len(EXERCISES))
        again = median(lambda: self.grade("--no-cache"))
        self.row("all solutions, already drawn, each", 0.12, again, len(EXERCISES))
        self.row("grade, nothing changed", 0.12, median(self.grade))

    def watch(self) -> None:
        """As a student meets each exercise: those before it are solved, and the rest untouched."""
        self.solve_all()
        self.grade()  # draws the cases
        write_workbook(course, folder := self.folder / "watched", EXERCISES)
        command = [sys.executable, "-m", "grader", "watch", "--json"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as watch:

            def verdict_time(name: str, code: str, right: bool) -> Cost:
                assert watch.stdout
                time.sleep(0.05 + self.rng.random() / 50)
                start = time.perf_counter()
                (folder / "exercises" / f"{name}.py").write_text(code, "utf-8")
                line, seconds = watch.stdout.readline(), time.perf_counter() - start
                status = json.loads(line)["exercises"][EXERCISES.index(name)]["status"]
                assert status == ("passed" if right else "failed"), (name, code)
                return Cost(seconds, 0)

            assert watch.stdout
            watch.stdout.readline()
            costs: dict[bool, list[Cost]] = {False: [], True: []}
            for name in EXERCISES:
                for right, each in costs.items():
                    codes = [sample(name, right, self.rng) for _ in range(REPEATS)]
                    each.append(median_of([verdict_time(name, code, right) for code in codes]))
                verdict_time(name, bank.solutions()[name].decode(), True)
            watch.terminate()
        unit = self.unit()
        print(f"\n{'save to verdict':<24}  wrong    right")
        for name, *pair in zip(EXERCISES, *costs.values(), strict=True):
            print(f"{name:<22}", *(f" {cost.seconds / unit.seconds:.3f} T" for cost in pair))
        print()
        for kind, each in zip(["wrong", "right"], costs.values(), strict=True):
            self.row(f"grade watch, median, {kind}", 0.08, median_of(each), unit=unit)
            by_name = dict(zip(EXERCISES, each, strict=True))
            trained = max(by_name.pop(name) for name in TRAINS_A_NETWORK)
            self.row(f"grade watch, slowest, {kind}", 0.5, max(by_name.values()), unit=unit)
            self.row(f"grade watch, training a network, {kind}", 2, trained, unit=unit)

    def submissions(self, size: int, as_notebooks: bool) -> Path:
        folder = self.folder / f"{'notebooks' if as_notebooks else 'scripts'} of {size}"
        for student in range(size):
            codes = {name: sample(name, self.rng.random() > 1 / 3, self.rng) for name in CORE}
            files = {f"{name}.py": code for name, code in codes.items()}
            if as_notebooks:
                cells = [nbformat.v4.new_code_cell(code) for code in [*codes.values(), TRAINING]]
                files = {"week1.ipynb": nbformat.writes(nbformat.v4.new_notebook(cells=cells))}
            write_all(folder / f"s{student}", {path: text.encode() for path, text in files.items()})
        return folder

    def grade_class(self, size: int, as_notebooks: bool = False) -> Path:
        folder = self.submissions(size, as_notebooks)
        cost = self.grade("class", folder, "--out", f"{folder} graded", "--only", ",".join(CORE))
        self.row(f"grade class, {folder.name}, each", 0.3 if as_notebooks else 0.2, cost, size)
        return folder

    def peer(self, work: str, tests: str, students: list[Path]) -> None:
        copy = shutil.copy(Path(__file__).with_name(tests), self.folder)
        lean = ONE_THREAD | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        words = "-m", "pytest", copy, "--tb=no", "-p", "no:cacheprovider"
        start = time.perf_counter()
        with ThreadPoolExecutor(cores()) as pool:
            costs = list(pool.map(lambda student: run(*words, cwd=student, env=lean), students))
        cost = Cost(time.perf_counter() - start, max(each.memory for each in costs))
        self.row(work, None, cost, len(students))

    def hundred(self) -> None:
        students = sorted(self.grade_class(100).iterdir())[:PEER_SAMPLE]
        self.peer("pytest with Hypothesis on the same, each", "peer_properties.py", students)
        self.peer("pytest with one example on the same, each", "peer_tests.py", students)

    def notebooks(self) -> None:
        self.grade_class(100, as_notebooks=True)

    def thousand(self) -> None:
        self.grade_class(1000)


def main() -> None:
    parts = ["check", "watch", "hundred", "notebooks", "thousand"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)}")
    chosen = parser.parse_args().parts or parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GRADLINGS_CACHE"] = str(Path(folder, "cache"))
        bench = Bench(Path(folder))
        for part in chosen:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
