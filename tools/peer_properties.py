"""The peer that does the same work: pytest with Hypothesis, 300 examples an exercise."""

from typing import Any

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from torch import Tensor

property_test = settings(max_examples=300, database=None, deadline=None, derandomize=True)
SIZES = st.integers(1, 8)


def matrix(data: Any, *shape: int) -> Tensor:
    return torch.tensor(data.draw(arrays(np.float32, shape, elements=st.floats(-3, 3, width=32))))


def close(got: Tensor, right: Tensor) -> bool:
    return got.shape == right.shape and torch.allclose(got, right, atol=1e-3)


@property_test
@given(st.data(), SIZES, SIZES)
def test_data_iter(data: Any, n: int, batch_size: int) -> None:
    from data_iter import data_iter

    batches = data_iter(batch_size, matrix(data, n, 2), torch.arange(n))
    assert sorted(torch.cat([y for _, y in batches]).tolist()) == list(range(n))


@property_test
@given(st.data(), SIZES, SIZES)
def test_sgd(data: Any, d: int, batch_size: int) -> None:
    from sgd import sgd

    start, grad = matrix(data, d), matrix(data, d)
    w = start.clone().requires_grad_()
    w.grad = grad.clone()
    sgd([w], 0.5, batch_size)
    assert close(w, start - 0.5 * grad / batch_size)


@property_test
@given(st.data(), SIZES)
def test_closed_form(data: Any, d: int) -> None:
    from closed_form import closed_form

    X, y = matrix(data, d + 2, d) + 30 * torch.eye(d + 2, d), matrix(data, d + 2, 1)
    assert close(closed_form(X, y), torch.linalg.pinv(X) @ y)


@property_test
@given(st.data(), SIZES, SIZES)
def test_softmax(data: Any, n: int, q: int) -> None:
    from softmax import softmax

    X = matrix(data, n, q)
    assert close(softmax(X), X.softmax(1))


@property_test
@given(st.data(), SIZES, SIZES)
def test_cross_entropy(data: Any, n: int, q: int) -> None:
    from cross_entropy import cross_entropy

    X, y = matrix(data, n, q), torch.arange(n) % q
    right = torch.nn.functional.cross_entropy(X, y, reduction="none")
    assert close(cross_entropy(X.softmax(1), y), right)


@property_test
@given(st.data(), SIZES, SIZES)
def test_relu(data: Any, n: int, d: int) -> None:
    from relu import relu

    X = matrix(data, n, d)
    assert close(relu(X), X.relu())


@property_test
@given(st.data(), SIZES, SIZES, SIZES, SIZES)
def test_mlp_forward(data: Any, n: int, d: int, h: int, q: int) -> None:
    from mlp_forward import mlp_forward

    X, W1, b1, W2, b2 = (matrix(data, *shape) for shape in [(n, d), (d, h), (h,), (h, q), (q,)])
    assert close(mlp_forward(X, W1, b1, W2, b2), (X @ W1 + b1).relu() @ W2 + b2)
