"""What a Dask worker keeps for one run: its terms, and a judge for each thread."""

from distributed import Worker, WorkerPlugin, get_worker

from grader.batch.dask_judge import JudgeProcess, Terms
from grader.results import ExerciseResult
from grader.sources import Task


class Judges(WorkerPlugin):
    """Dask gives a copy to every worker, also to one that joins later."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.idle: list[JudgeProcess] = []

    def grade(self, task: Task) -> ExerciseResult:
        try:
            process = self.idle.pop()
        except IndexError:
            process = JudgeProcess(self.terms)
        try:
            result = process(task)
        except BaseException:
            process.close()
            raise
        self.idle.append(process)
        return result

    def teardown(self, worker: Worker) -> None:
        while self.idle:
            self.idle.pop().close()


def judge(task: Task, run: str) -> ExerciseResult:
    plugin = get_worker().plugins[run]
    assert isinstance(plugin, Judges)
    return plugin.grade(task)
