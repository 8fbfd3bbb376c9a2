"""Draws the demo's results."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from .experiments import CREDIT, Activations, Fit, Rates, Reading

COLUMNS = 8


def figure_of(title: str, width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    return figure


def draw_fit(fit: Fit) -> Figure:
    figure = figure_of("House prices: price = w[0] * area + w[1] * age + b", 9, 4)
    prices, bars = figure.subplots(1, 2)
    prices.axline((0, 0), slope=1, color="grey", linewidth=1, label="a perfect fit", zorder=0)
    prices.scatter(fit.prices, fit.predicted, s=8, label="one house")
    prices.set(xlabel="price", ylabel="price predicted after SGD")
    prices.legend()
    for k, (source, values) in enumerate(fit.parameters.items()):
        places = [place + (k - 1) * 0.3 for place in range(len(values))]
        bars.bar_label(bars.bar(places, values, 0.28, label=source), fmt="%.3f", fontsize=7)
    bars.set_xticks(range(3), ["w[0]", "w[1]", "b"])
    bars.axhline(0, color="grey", linewidth=1)
    bars.margins(y=0.1)
    bars.legend(loc="upper left")
    return figure


def plot_losses(axes: Axes, losses: list[float], style: str = "-", label: str = "") -> None:
    axes.plot(range(1, len(losses) + 1), losses, style, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel="epoch", ylabel="training loss")


def draw_rates(rates: Rates) -> Figure:
    figure = figure_of("Three learning rates, with all the houses in one batch", 7, 4)
    axes = figure.subplots()
    for (label, losses), style in zip(rates.losses.items(), ["--", "-", ":"], strict=True):
        plot_losses(axes, losses, style, label)
    axes.set_yscale("log")
    axes.legend()
    return figure


def draw_activations(activations: Activations) -> Figure:
    figure = figure_of("Activations, and their slopes by autograd", 10, 4.5)
    grid = figure.subplots(2, len(activations.curves), sharex=True)
    for (name, curves), column in zip(activations.curves.items(), grid.T, strict=True):
        for axes, curve, colour in zip(column, curves, ["C0", "C1"], strict=True):
            axes.plot(activations.x, curve, colour)
            axes.grid(alpha=0.3)
        column[0].set_title(name)
        column[1].set(xlabel="x", ylim=(-0.05, 1.05))
    grid[0, 0].set_ylabel("value")
    grid[1, 0].set_ylabel("slope")
    return figure


def draw_reading(reading: Reading) -> Figure:
    figure = figure_of(reading.headline, 10, 4.6)
    figure.supxlabel(CREDIT, fontsize=8, color="dimgrey")
    grid = figure.add_gridspec(2, 2, width_ratios=[1, 2], height_ratios=[9, 5])
    left, above, below = map(figure.add_subfigure, [grid[:, 0], grid[0, 1], grid[1, 1]])
    plot_losses(left.subplots(), reading.losses)
    above.suptitle("Its answers, and how sure it is", fontsize=10)
    show_digits(above, reading, list(range(2 * COLUMNS)), rows=2)
    wrong = (reading.probabilities.argmax(1) != reading.labels).nonzero().flatten().tolist()
    below.suptitle(f"{len(wrong[:COLUMNS])} of its {len(wrong)} mistakes", fontsize=10)
    show_digits(below, reading, wrong, rows=1)
    return figure


def show_digits(panel: SubFigure, reading: Reading, chosen: list[int], rows: int) -> None:
    for place, k in enumerate(chosen[: rows * COLUMNS], 1):
        sureness, answer = reading.probabilities[k].max(0)
        is_right = answer == reading.labels[k]
        caption = f"{answer} ({sureness:.0%})" if is_right else f"{answer}, not {reading.labels[k]}"
        axes = panel.add_subplot(rows, COLUMNS, place, xticks=[], yticks=[])
        axes.imshow(reading.images[k].numpy(), cmap="gray_r", vmin=0, vmax=1)
        axes.set_xlabel(caption, fontsize=9, color="black" if is_right else "firebrick")
