"""What a student is told about marks, alike on a page, in a text file and on Gradescope."""

from grader.checking.unreadable import loading_trouble
from grader.classroom.terms import Terms, number
from grader.messages import Message
from grader.results import CheckResult, ExerciseResult

HOW_TO_HAND_IN = Message(
    "To hand in: any .py file or .ipynb notebook counts, under any name and also inside a zip, if "
    "it defines the exercises' functions under their own names. Add every file of yours that it "
    "imports."
)
OTHER_INPUTS = Message(
    "Your work was marked on other inputs than `grade check` tries. If that finds nothing wrong, "
    "paste the example that failed below your code."
)
STATES = {
    "passed": Message("passed"),
    "failed": Message("not passed"),
    "todo": Message("not started"),
    "missing": Message("not handed in"),
    "adjusted": Message("set by the instructor"),
}


def loading_notes(results: list[ExerciseResult]) -> list[Message]:
    """A line for each zero that is not the answer's doing."""
    troubles: dict[Message, list[str]] = {}
    for result in results:
        if trouble := loading_trouble(result):
            troubles.setdefault(trouble, []).append(result.name)
    notes = [
        Message("Could not load {names}: {trouble}", names=", ".join(names), trouble=trouble)
        for trouble, names in troubles.items()
    ]
    if missing := [r.name for r in results if r.status == "missing" and r.score is not None]:
        notes.append(Message("No code was found for {names}.", names=", ".join(missing)))
    return notes


def why_unmarked(result: ExerciseResult) -> Message:
    """The grader's own traceback is for the instructor alone."""
    if result.status == "error":
        return Message("{name} has no mark: the grader itself broke.", name=result.name)
    return Message("{name} has no mark: {why}", name=result.name, why=result.error)


def verdict(state: str, score: float | None, worth: float) -> Message:
    if score is None:
        return Message("no mark yet")
    marks = {"score": number(score), "worth": number(worth)}
    return Message("{score} of {worth}, {state}", **marks, state=STATES[state])


def cost(check: CheckResult, result: ExerciseResult, terms: Terms) -> Message | None:
    lost, worth = terms.cost(result, [check]), terms.worth(result.name)
    if not lost:
        return None
    return Message(
        "This cost {lost} of the {worth} points.", lost=number(lost), worth=number(worth)
    )


def other_costs(result: ExerciseResult, terms: Terms) -> list[Message]:
    """With the failed checks' own, they add up to what was lost."""
    costs, worth = [], number(terms.worth(result.name))
    if skipped := [check for check in result.checks if check.status == "skipped"]:
        template = (
            "Checks skipped: {count}. A skipped check was not run, because a failure above has to "
            "be mended first. It earns nothing, which cost {lost} of the {worth} points."
        )
        lost = number(terms.cost(result, skipped))
        costs.append(Message(template, count=len(skipped), lost=lost, worth=worth))
    if held := terms.cost(result, [check for check in result.checks if check.status == "passed"]):
        template = "The failure also holds back {held} points of the checks that passed."
        costs.append(Message(template, held=number(held)))
    return costs


def title(name: str) -> Message:
    return Message("Feedback for {name}", name=name)


def total(points: float | None, terms: Terms) -> Message:
    if points is None:
        return Message("There is no total yet: your instructor has something to settle first.")
    return Message("{points} of {most} points.", points=number(points), most=number(terms.most))


def comment(text: str) -> Message:
    return Message("From your instructor: {text}", text=text)


def advice(results: list[ExerciseResult]) -> list[Message]:
    has_example = any(check.example for result in results for check in result.failures)
    return [HOW_TO_HAND_IN] * bool(loading_notes(results)) + [OTHER_INPUTS] * has_example
