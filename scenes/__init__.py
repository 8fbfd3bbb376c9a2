"""The parts of the demo, and the exercises that each waits for."""

from grader.kit.scene import Scene

from . import experiments, pictures

SCENES = [
    Scene(
        "Learning rates",
        "learning_rates.png",
        ["synthetic_data", "train_linreg"],
        experiments.compare_rates,
        pictures.draw_rates,
    ),
    Scene(
        "House prices",
        "house_prices.png",
        ["synthetic_data", "linreg", "train_linreg", "closed_form"],
        experiments.fit_houses,
        pictures.draw_fit,
    ),
    Scene(
        "Digits by softmax regression",
        "digits_softmax.png",
        ["flatten", "softmax", "accuracy", "train_softmax"],
        experiments.read_with_softmax,
        pictures.draw_reading,
    ),
    Scene(
        "Activations",
        "activations.png",
        experiments.ACTIVATIONS,
        experiments.trace_activations,
        pictures.draw_activations,
    ),
    Scene(
        "Digits by a multilayer perceptron",
        "digits_mlp.png",
        ["flatten", "softmax", "accuracy", "mlp_forward", "train_mlp"],
        experiments.read_with_mlp,
        pictures.draw_reading,
    ),
]
