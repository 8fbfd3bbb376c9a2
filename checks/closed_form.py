import torch
from torch import Tensor

from grader.kit import Draw, Part, Student, expect_close, expect_tensor

HINTS = [
    "Build the two sides of the normal equations: a (d, d) matrix and a (d, 1) vector.",
    "X.T is the transpose and @ the matrix product. The transpose appears on both sides.",
    "torch.linalg.solve(A, b) returns the w for which A w = b.",
]

closed_form = Part("closed_form", banned=["lstsq"])


def well_behaved(draw: Draw) -> Tensor:
    n, d = draw.shape("n d")
    for _ in range(50):
        if torch.linalg.cond(X := draw.uniform((max(n, d), d))) <= 10:
            return X
    return stretched(X, 5, condition=9)  # a large square X is hardly ever well behaved by luck


def stretched(X: Tensor, largest: float, condition: float = 29) -> Tensor:
    """With this largest singular value and this condition number."""
    U, singular, V = torch.linalg.svd(X, full_matrices=False)
    return U * (largest * torch.logspace(0, -1, len(singular), base=condition)) @ V


def at_the_limits(draw: Draw) -> Tensor:
    return stretched(well_behaved(draw), draw.choose([0.0101, 99, 1]))


# Many small features make the determinant tiny, although X is well behaved.
SMALL_AND_WIDE = {"X": stretched(torch.arange(42.0).square().sin().reshape(7, 6), 0.0101)}


def noisy_labels(draw: Draw) -> Tensor:
    """No w fits them exactly, since an exact fit hides many wrong formulas."""
    return draw.uniform((len(draw.inputs["X"]), 1))


def rounding_scale(X: Tensor, y: Tensor) -> float:
    """The normal equations square the condition number."""
    singular = torch.linalg.svdvals(X.double())
    return float((1 + (singular[0] / singular[-1]) ** 2 / 20) * y.norm() / singular[-1])


@closed_form.check("value", basic=True, X=well_behaved, y=noisy_labels)
def values(student: Student, X: Tensor, y: Tensor) -> None:
    """w is (X^T X)^-1 X^T y."""
    right = torch.linalg.pinv(X.double()) @ y.double()
    expect_close(student.closed_form(X, y), right, scale=rounding_scale(X, y))


@closed_form.check("convergence", cases=3, X=well_behaved, y=noisy_labels)
def zero_gradient(student: Student, X: Tensor, y: Tensor) -> None:
    """At your w, the gradient of the squared error, X^T (X w - y), is zero."""
    w = expect_tensor(student.closed_form(X, y), (X.shape[1], 1))
    slope = X.T @ (X @ w.to(X.dtype) - y)
    scale = rounding_scale(X, y) * float(X.norm() ** 2)
    expect_close(slope, torch.zeros_like(slope), "The gradient at w", scale=scale)


@closed_form.check("convergence", cases=1, X=well_behaved, y=noisy_labels)
def where_descent_ends(student: Student, X: Tensor, y: Tensor) -> None:
    """Gradient descent on the same problem ends up at your w."""
    A, b = X.double().T @ X.double(), X.double().T @ y.double()
    w, step = b / A.trace(), torch.eye(len(A)) - A / A.trace()  # one step, with lr = 1 / trace
    for _ in range(16):  # each round doubles the number of steps taken from 0
        w, step = step @ w + w, step @ step
    expect_close(student.closed_form(X, y), w, scale=rounding_scale(X, y))


@closed_form.check(
    "value", cases=9, replay=False, always=[SMALL_AND_WIDE], X=at_the_limits, y=noisy_labels
)
def hard_matrices(student: Student, X: Tensor, y: Tensor) -> None:
    """It is right when X is very small, very large, or has a condition number near 30."""
    values(student, X, y)


def tall_or_wide(draw: Draw) -> Tensor:
    return stretched(draw.uniform(draw.choose([(600, 2), (18, 16)])), 5)


def some_zeros(draw: Draw) -> Tensor:
    return noisy_labels(draw).relu()


@closed_form.check("value", cases=2, replay=False, X=tall_or_wide, y=some_zeros)
def large_problems(student: Student, X: Tensor, y: Tensor) -> None:
    """It is right for many examples or many features, and a label of 0 counts like any other."""
    values(student, X, y)


@closed_form.check("value", cases=3, replay=False, X=well_behaved)
def zero_labels(student: Student, X: Tensor) -> None:
    """When every label is 0, so is every weight."""
    w = student.closed_form(X, torch.zeros(len(X), 1))
    expect_close(w, torch.zeros(X.shape[1], 1))


@closed_form.mistake(solve=[True, False])
def missing_transpose(X: Tensor, y: Tensor, *, solve: bool) -> Tensor:
    """The second transpose is missing: you multiply y by X, where X^T is needed. That runs only
    when X is square."""
    return torch.linalg.solve(X.T @ X, X @ y) if solve else torch.inverse(X.T @ X) @ X @ y


@closed_form.mistake()
def inverts_x(X: Tensor, y: Tensor) -> Tensor:
    """You invert X itself, which is possible only when it is square. X^T X always is."""
    return torch.inverse(X) @ y


@closed_form.mistake()
def solves_with_x(X: Tensor, y: Tensor) -> Tensor:
    """You solve X w = y, which is possible only when X is square. X^T X always is."""
    return torch.linalg.solve(X, y)


@closed_form.mistake()
def right_inverse(X: Tensor, y: Tensor) -> Tensor:
    """You invert X X^T, which is (n, n), and singular when n > d. The formula has X^T X."""
    return X.T @ torch.inverse(X @ X.T) @ y


@closed_form.mistake()
def no_inverse(X: Tensor, y: Tensor) -> Tensor:
    """You multiply by X^T X, where its inverse is needed."""
    return X.T @ X @ X.T @ y


@closed_form.mistake()
def reciprocals(X: Tensor, y: Tensor) -> Tensor:
    """1 / A and A ** -1 invert each entry on its own. That is not the inverse of the matrix."""
    return (1 / (X.T @ X)) @ X.T @ y


@closed_form.mistake()
def divided(X: Tensor, y: Tensor) -> Tensor:
    """/ divides entry by entry. To undo a matrix product, you need an inverse or a solver."""
    return (X.T @ y) / (X.T @ X)


@closed_form.mistake()
def one_feature_at_a_time(X: Tensor, y: Tensor) -> Tensor:
    """You fit each feature on its own, which uses only the diagonal of X^T X."""
    return X.T @ y / (X * X).sum(dim=0)[:, None]


@closed_form.mistake(keep=[slice(1, None), slice(None)], first=[True, False])
def bias_column(X: Tensor, y: Tensor, *, keep: slice, first: bool) -> Tensor:
    """You add a column of ones for a bias, which changes the other weights. Use X as it is."""
    w = torch.linalg.pinv(torch.cat([torch.ones_like(y), X], dim=1)) @ y
    return w[keep] if first or keep.start else w.roll(-1, 0)


@closed_form.mistake(ridge=[1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1])
def steadied(X: Tensor, y: Tensor, *, ridge: float) -> Tensor:
    """You add something to the diagonal of X^T X. That is ridge regression, and it shrinks w,
    most of all when X is small."""
    return torch.linalg.solve(X.T @ X + ridge * torch.eye(X.shape[1]), X.T @ y)


@closed_form.mistake(
    cut=[*({"rtol": r} for r in (2e-3, 1e-2, 0.1)), {"atol": 1e-6}, {"atol": 1e-4}]
)
def truncated(X: Tensor, y: Tensor, *, cut: dict[str, float]) -> Tensor:
    """Your pseudo-inverse has so loose a cut-off that it throws real directions of X away."""
    return torch.linalg.pinv(X.T @ X, **cut) @ X.T @ y


@closed_form.mistake()
def not_factored(X: Tensor, y: Tensor) -> Tensor:
    """cholesky_solve wants the Cholesky factor of X^T X, and you give it X^T X itself."""
    return torch.cholesky_solve(X.T @ y, X.T @ X)


@closed_form.mistake()
def first_rows(X: Tensor, y: Tensor) -> Tensor:
    """You solve only d of the n equations. With noisy labels, every example has a say."""
    return torch.linalg.pinv(X[: X.shape[1]]) @ y[: X.shape[1]]


@closed_form.mistake()
def reshaped(X: Tensor, y: Tensor) -> Tensor:
    """You reshape X to (d, n). That keeps its numbers in order, so it is not the transpose."""
    return torch.linalg.pinv(X.reshape(X.T.shape) @ X) @ X.reshape(X.T.shape) @ y


@closed_form.mistake(least=[1e-6, 1e-8, 1e-10, 1e-12])
def small_determinant(X: Tensor, y: Tensor, *, least: float) -> Tensor:
    """You give up when the determinant is small. It is small whenever X's numbers are."""
    return torch.linalg.pinv(X) @ y * (torch.det(X.T @ X) >= least)


@closed_form.mistake()
def drops_zero_labels(X: Tensor, y: Tensor) -> Tensor:
    """You leave out the examples whose label is 0. They count like any other."""
    return torch.linalg.pinv(X * (y != 0)) @ y
