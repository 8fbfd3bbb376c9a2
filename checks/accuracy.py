from typing import Any

import torch
from torch import Tensor

from grader.kit import Draw, Part, Reference, Student, expect, expect_close, labels, one_of, tensor

HINTS = [
    "First find each row's prediction: n positions, in the same shape as y.",
    "argmax takes a dim, and dim=1 runs along a row. Compare its result with y.",
    "Count the matches, take the count out of its tensor with .item(), and divide by n.",
]

accuracy = Part("accuracy")


def with_winners(draw: Draw, scores: Tensor, lead: float) -> Tensor:
    """In each row, one class leads by at least `lead`. About half of the time it is the label."""
    y, (n, q) = draw.inputs["y"], scores.shape
    winners = (y + draw.integers((n,), q) * draw.integers((n,), 3).sign()) % q
    return (scores - lead).scatter(1, winners[:, None], scores.amax(dim=1, keepdim=True))


def scores(draw: Draw) -> Tensor:
    lead = 1 if draw.digits == 0 else draw.choose([1, 0.25, 0.01])
    return with_winners(draw, draw.tensor("n q"), lead)


def probabilities(draw: Draw) -> Tensor:
    return torch.softmax(scores(draw), dim=1)


def extreme(draw: Draw) -> Tensor:
    """Huge, or close together, but still apart in float32."""
    slope, offset = draw.choose([(1e4, 1e6), (1e4, -1e10), (1e-5, 0), (2e-3, 1000), (1e3, 0)])
    return with_winners(draw, draw.tensor("n q"), 0.5) * slope + offset


def many_labels(draw: Draw) -> Tensor:
    n, q = draw.choose([(601, 3), (6, 400), (256, 10), (1000, 2)])
    return draw.integers((n,), q)


def many_scores(draw: Draw) -> Tensor:
    y = draw.inputs["y"]
    return with_winners(draw, draw.tensor((len(y), int(y.max()) + 2)), 1)


CLASSES = labels("n", below="2<=q")
BATCH: dict[str, Any] = {"y": CLASSES, "y_hat": scores}
TWO_ROWS = torch.tensor([[0.25, 0.75], [2.0, 1.0]])
# More right rows, and more classes, than a byte can count.
MANY_ROWS = {"y": torch.ones(300, dtype=torch.int64), "y_hat": TWO_ROWS[:1].repeat(300, 1)}
MORE_ROWS = {"y": torch.ones(2100, dtype=torch.int64), "y_hat": TWO_ROWS[:1].repeat(2100, 1)}
MANY_CLASSES = {"y": torch.tensor([299]), "y_hat": torch.eye(300)[-1:]}


@accuracy.check(
    "value",
    basic=True,
    points=5.25,
    always=[
        *({"y_hat": TWO_ROWS, "y": torch.tensor(y)} for y in ([1, 0], [0, 1], [0, 0], [1, 1])),
        {"y_hat": torch.tensor([[1.0, 2, 3], [3, 1, 2]]), "y": torch.tensor([1, 0])},
    ],
    y=CLASSES,
    y_hat=one_of(*[scores] * 5, probabilities),
)
def fraction(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """The result is the fraction of rows whose largest score is at the label."""
    right, got = reference.accuracy(y_hat, y), student.accuracy(y_hat, y)
    if isinstance(got, Tensor) and not got.dim():  # python_float alone charges for that
        expect_close(got, torch.tensor(right), scale=0, slack=1e-7)
    else:
        expect_close(got, right, scale=0, slack=1e-7)  # as 1 - errors leaves it in float32


@accuracy.check("contract", points=1.25, cases=20, replay=False, **BATCH)
def python_float(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """The result is a Python float."""
    right, got = reference.accuracy(y_hat, y), student.accuracy(y_hat, y)
    expect(type(got) is float, "The result is not a Python float.", got=got, expected=right)


@accuracy.check(
    "value",
    points=0.5,
    cases=10,
    replay=["device"],
    always=[MANY_ROWS, MANY_CLASSES, MORE_ROWS],
    y=many_labels,
    y_hat=many_scores,
)
def large_batches(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """It is right for thousands of examples, or hundreds of classes."""
    fraction(student, reference, y_hat, y)


@accuracy.check("value", points=0.5, replay=["device"], y=CLASSES, y_hat=extreme)
def extreme_scores(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """Only the order within a row counts, however huge or close the scores are."""
    fraction(student, reference, y_hat, y)


@accuracy.check("value", points=0.75, cases=20, replay=["device"], y_hat=tensor("2<=n 1"))
def one_class(student: Student, reference: Reference, y_hat: Tensor) -> None:
    """With one class every prediction is right, whatever its score."""
    fraction(student, reference, y_hat, torch.zeros(len(y_hat), dtype=torch.int64))


@accuracy.check("value", points=0.25, cases=15, replay=["device"], **BATCH)
def close_in_float64(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """float64 scores are told apart even where float32 could not."""
    fraction(student, reference, 1 + y_hat.double() * 1e-9, y)


@accuracy.check("contract", points=0.5, cases=15, replay=False, **BATCH)
def during_training(student: Student, reference: Reference, y_hat: Tensor, y: Tensor) -> None:
    """It takes scores that require grad, as those of a model do."""
    fraction(student, reference, y_hat.clone().requires_grad_(), y)


PREDICTIONS = "torch.argmax(y_hat, dim=1)"

accuracy.mistake(
    "You return the number of right rows, as the book's accuracy does. Here the fraction is "
    "wanted, so that sets of different sizes can be compared.",
    edit={" / len(y)": ["", " * 1.0"]},
)
accuracy.mistake(
    "You return a tensor, where a plain Python number is wanted. What does .item() do?",
    edit={".item()": ""},
)
accuracy.mistake(
    "You return a percentage. The fraction runs from 0 to 1.", edit={"return ": "return 100 * "}
)
accuracy.mistake("You count the rows that are wrong.", edit={"==": "!="})
accuracy.mistake(
    "Your argmax does not run along each row. Which dim holds the classes?",
    edit={", dim=1": [", dim=0", ""]},
)
accuracy.mistake(
    "You do not always pick the largest score. Mind the signs: a whole row may be negative.",
    edit={"(y_hat, ": ["(-y_hat, ", "(y_hat.abs(), ", "(y_hat.relu(), "]},
)
accuracy.mistake(
    "You compare the largest score itself with the label. You need its position.",
    edit={"argmax": "amax"},
)
accuracy.mistake(
    "Shapes (n, 1) and (n,) met, so every prediction is compared with every label.",
    edit={"dim=1": "dim=1, keepdim=True", "len(y)": ["len(y)", "hits.numel()"]},
)
accuracy.mistake(
    "You skip argmax when there is only one column, as the book does. Here y_hat always holds "
    "scores, and never classes.",
    edit={
        PREDICTIONS: [
            f"({PREDICTIONS} if y_hat.shape[1] > 1 else {column})"
            for column in ("y_hat.long()", "y_hat", "y_hat.long()[:, 0]")
        ],
        "len(y)": ["len(y)", "hits.numel()"],
    },
)
accuracy.mistake(
    "You read a single column as a choice between two classes. It is one class, number 0.",
    edit={PREDICTIONS: f"({PREDICTIONS} if y_hat.shape[1] > 1 else y_hat[:, 0] > 0.5)"},
)
accuracy.mistake(
    "You ask whether the label's score passes 0.5. It only has to be the largest in its row.",
    edit={
        f"{PREDICTIONS} == y": [
            f"{of}[torch.arange(len(y)), y] > 0.5" for of in ("y_hat", "y_hat.softmax(dim=1)")
        ]
    },
)
accuracy.mistake(
    "You divide by the number of scores or of classes, not by the number of rows.",
    edit={"len(y)": ["y_hat.numel()", "y_hat.shape[1]"]},
)
accuracy.mistake(
    "You round the result. Leave that to whoever prints it.",
    edit={"return ": "return round(", "len(y)": [f"len(y), {digits})" for digits in (2, 3, 4)]},
)
accuracy.mistake(
    "You divide with //, which rounds down to a whole number.",
    edit={"/ len(y)": ["// len(y)", "// len(y) * 1.0"]},
)
accuracy.mistake(
    "You count in 8 bits, which wrap round after 255 at most.",
    edit={"sum()": ["sum(dtype=torch.uint8)", "sum(dtype=torch.int8)"]},
)
accuracy.mistake(
    "mean does not take True and False. Count them with sum, or turn them into floats.",
    edit={"sum()": "mean()"},
)
accuracy.mistake(
    "You turn the scores into float32, where close ones become equal. Use them as they are.",
    edit={"(y_hat, ": "(y_hat.float(), "},
)
accuracy.mistake(
    "NumPy refuses a tensor that requires grad. Stay in torch, or call .detach() first.",
    edit={"(y_hat, ": "(y_hat.new_tensor(y_hat.cpu().numpy()), "},
)
accuracy.mistake(
    "You average the accuracies of the classes. Every row should count the same.",
    edit={
        "hits.sum().item() / len(y)": "torch.stack("
        "[hits[y == c].float().mean() for c in y.unique()]).mean().item()"
    },
)
