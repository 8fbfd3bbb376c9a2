"""The fastest peer: plain pytest, with one fixed example an exercise. Run in a submission."""

import torch

X = torch.tensor([[1.0, 0], [0, 1], [1, 1]])
y = torch.tensor([0, 1, 1])


def test_data_iter() -> None:
    from data_iter import data_iter

    assert sum(len(labels) for _, labels in data_iter(2, X, y)) == 3


def test_sgd() -> None:
    from sgd import sgd

    w = torch.ones(2, requires_grad=True)
    w.grad = torch.ones(2)
    sgd([w], 1, 2)
    assert w.tolist() == [0.5, 0.5]


def test_closed_form() -> None:
    from closed_form import closed_form

    assert torch.allclose(closed_form(X, X @ torch.ones(2, 1)), torch.ones(2, 1))


def test_softmax() -> None:
    from softmax import softmax

    assert torch.allclose(softmax(X), X.softmax(1))


def test_cross_entropy() -> None:
    from cross_entropy import cross_entropy

    assert torch.allclose(cross_entropy(torch.full((3, 2), 0.5), y), torch.tensor(2.0).log())


def test_relu() -> None:
    from relu import relu

    assert torch.equal(relu(2 * X - 1), X)


def test_mlp_forward() -> None:
    from mlp_forward import mlp_forward

    assert torch.equal(mlp_forward(X, torch.eye(2), X[0], torch.eye(2), -X[0]), X)
