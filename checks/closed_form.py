import torch
from torch import Tensor

from grader.kit import Draw, Part, Reference, Student, expect_close, expect_tensor, showing

HINTS = [
    "Build the two sides of the normal equations: a (d, d) matrix and a (d, 1) vector.",
    "X.T is the transpose and @ the matrix product. The transpose appears on both sides.",
    "torch.linalg.solve(A, b) returns the w for which A w = b.",
]

closed_form = Part("closed_form", banned=["lstsq"])


def condition(X: Tensor) -> float:
    return float(torch.linalg.cond(X.double()).nan_to_num(torch.inf))


def well_behaved(draw: Draw) -> Tensor:
    d = draw.size("d<=20")
    X = draw.tensor((max(draw.size("n"), d), d))
    while condition(X) > 10 or X.norm() < 0.1:  # a stronger diagonal cures both
        X = X + 2 * torch.eye(*X.shape)
    return X / 2 ** int(X.norm() > 100)


def stretched(X: Tensor, largest: float, condition: float = 29) -> Tensor:
    """With this largest singular value and this condition number."""
    U, singular, V = torch.linalg.svd(X, full_matrices=False)
    return U * (largest * torch.logspace(0, -1, len(singular), base=condition)) @ V


def at_the_limits(draw: Draw) -> Tensor:
    return stretched(well_behaved(draw), draw.choose([1, 0.0101, 99]), draw.choose([29, 2]))


def tall_or_wide(draw: Draw) -> Tensor:
    return stretched(draw.uniform(draw.choose([(18, 16), (600, 2), (1100, 3)])), 5)


def labels(draw: Draw) -> Tensor:
    """No w fits them exactly, since an exact fit hides many wrong formulas."""
    return draw.tensor((len(draw.inputs["X"]), 1))


# Many small features make the determinant tiny, although X is well behaved.
SMALL_AND_WIDE = {"X": stretched(torch.arange(42.0).square().sin().reshape(7, 6), 0.0101)}
TALL = {"X": torch.tensor([[1.0, 2], [3, -1], [-2, 1]]), "y": torch.tensor([[1.0], [2], [4]])}
UNIT_COLUMNS = TALL | {"X": torch.tensor([[0.6, 0.8], [0.8, 0], [0, 0.6]])}  # yet not orthogonal


def rounding_scale(X: Tensor, y: Tensor) -> float:
    """The normal equations square the condition number."""
    singular = torch.linalg.svdvals(X.double())
    return float((1 + (singular[0] / singular[-1]) ** 2 / 20) * y.norm() / singular[-1])


@closed_form.check(
    "value", basic=True, points=4.5, always=[TALL, UNIT_COLUMNS], X=well_behaved, y=labels
)
def values(student: Student, reference: Reference, X: Tensor, y: Tensor) -> None:
    """w is (X^T X)^-1 X^T y."""
    right = reference.closed_form(X, y)
    expect_close(student.closed_form(X, y), right, scale=rounding_scale(X, y))


@closed_form.check("convergence", points=2.5, cases=60, X=well_behaved, y=labels)
def zero_gradient(student: Student, X: Tensor, y: Tensor) -> None:
    """Gradient descent would stay at your w: there the gradient, X^T (X w - y), is zero."""
    w = expect_tensor(student.closed_form(X, y), (X.shape[1], 1))
    slope = X.T @ (X @ w.to(X.dtype) - y)
    scale = rounding_scale(X, y) * float(X.norm() ** 2)
    with showing("X.T @ (X @ result - y)"):
        expect_close(slope, torch.zeros_like(slope), "The gradient at w", scale=scale)


@closed_form.check(
    "value",
    points=1.5,
    cases=120,
    replay=["device"],
    always=[SMALL_AND_WIDE],
    X=at_the_limits,
    y=labels,
)
def hard_matrices(student: Student, reference: Reference, X: Tensor, y: Tensor) -> None:
    """It is right when X is very small, very large, or has a condition number near 30."""
    values(student, reference, X, y)


@closed_form.check("value", points=0.5, cases=10, replay=["device"], X=tall_or_wide, y=labels)
def large_problems(student: Student, reference: Reference, X: Tensor, y: Tensor) -> None:
    """It is right for many examples or many features."""
    values(student, reference, X, y)


SOLVE = "torch.linalg.solve(X.T @ X, X.T @ y)"
PSEUDO = "torch.linalg.pinv"

closed_form.mistake(
    "The second transpose is missing: you multiply y by X, where X^T is needed. That runs only "
    "when X is square. Many notes on the book have this slip.",
    edit=[{"X.T @ y": "X @ y"}, {SOLVE: "torch.inverse(X.T @ X) @ X @ y"}],
)
closed_form.mistake(
    "You invert X itself, or solve X w = y. That is possible only when X is square, and X^T X "
    "always is.",
    edit={SOLVE: ["torch.inverse(X) @ y", "torch.linalg.solve(X, y)"]},
)
closed_form.mistake(
    "You invert X X^T, which is (n, n), and singular when n > d. The formula has X^T X.",
    edit={SOLVE: "X.T @ torch.inverse(X @ X.T) @ y"},
)
closed_form.mistake(
    "You multiply by X^T X, where its inverse is needed.", edit={"linalg.solve": "matmul"}
)
closed_form.mistake(
    "1 / A and A ** -1 invert each entry on its own. That is not the inverse of the matrix.",
    edit={"linalg.solve(X.T @ X": "matmul(1 / (X.T @ X)"},
)
closed_form.mistake(
    "/ divides entry by entry. To undo a matrix product, you need an inverse or a solver.",
    edit={SOLVE: "(X.T @ y) / (X.T @ X)"},
)
closed_form.mistake(
    "You fit each feature on its own, which uses only the diagonal of X^T X.",
    edit={"X.T @ X": "(X.T @ X).diag().diag()"},
)
closed_form.mistake(
    "You add a column of ones for a bias, which changes the other weights. Use X as it is.",
    edit={
        SOLVE: [
            f"({PSEUDO}(torch.cat([torch.ones_like(y), X], dim=1)) @ y){kept}"
            for kept in ("", "[1:]", ".roll(-1, 0)")
        ]
    },
)
closed_form.mistake(
    "You add something to the diagonal of X^T X. That is ridge regression, and it shrinks w, "
    "most of all when X is small.",
    edit={"X.T @ X": [f"X.T @ X + 1e-{k} * torch.eye(X.shape[1])" for k in range(10)]},
)
closed_form.mistake(
    "Your pseudo-inverse has so loose a cut-off that it throws real directions of X away.",
    edit={
        SOLVE: [
            f"{PSEUDO}(X.T @ X, {cut}) @ X.T @ y"
            for cut in ("rtol=2e-3", "rtol=1e-2", "rtol=0.1", "atol=1e-6", "atol=1e-4")
        ]
    },
)
closed_form.mistake(
    "cholesky_solve wants the Cholesky factor of X^T X, and you give it X^T X itself.",
    edit={SOLVE: "torch.cholesky_solve(X.T @ y, X.T @ X)"},
)
closed_form.mistake(
    "You solve only d of the n equations. With noisy labels, every example has a say.",
    edit={SOLVE: f"{PSEUDO}(X[: X.shape[1]]) @ y[: X.shape[1]]"},
)
closed_form.mistake(
    "You reshape X to (d, n). That keeps its numbers in order, so it is not the transpose.",
    edit={SOLVE: SOLVE.replace("X.T", "X.reshape(X.T.shape)")},
)
closed_form.mistake(
    "You give up when the determinant is small. It is small whenever X's numbers are.",
    edit={SOLVE: [f"{SOLVE} * (torch.det(X.T @ X) >= 1e-{k})" for k in (6, 8, 10, 12)]},
)
closed_form.mistake(
    "You leave out the examples whose label is 0. They count like any other.",
    edit={SOLVE: f"{PSEUDO}(X * (y != 0)) @ y"},
)
