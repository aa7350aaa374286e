"""The plots of a run's report."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.metrics import precision_recall_curve, roc_curve

from soilbox.soil.texture import FRACTIONS
from soilbox_training.evaluation.class_scores import ClassOutcomes
from soilbox_training.evaluation.fraction_scores import stated
from soilbox_training.evaluation.learning_curve import Point
from soilbox_training.evaluation.predictions import Answers
from soilbox_training.reports.triangle import add_triangle, corners
from soilbox_training.systems.system import ACCURACY, Curves

INK, ACCENT = "#1f5f8b", "#c2571a"


def _figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def predicted_against_measured(answers: Answers) -> Figure:
    figure = _figure(10, 3.5)
    measured, predicted = 100 * answers.examples.targets, stated(answers)
    for index, axes in enumerate(figure.subplots(1, 3)):
        top = min(100, 1.1 * max(measured[:, index].max(), predicted[:, index].max()) + 1)
        axes.plot([0, top], [0, top], color="0.6", linewidth=1)
        axes.scatter(measured[:, index], predicted[:, index], s=12, alpha=0.5, color=INK, lw=0)
        axes.set(title=FRACTIONS[index].capitalize(), xlabel="Lab (%)", ylabel="Predicted (%)")
        axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
    return figure


def errors_on_triangle(answers: Answers) -> Figure:
    examples = answers.examples
    _, first, index = np.unique(examples.samples, return_index=True, return_inverse=True)
    measured, predicted = 100 * examples.targets[first], np.zeros((len(first), 3))
    np.add.at(predicted, index, stated(answers) * examples.weights[:, None])
    gaps = np.full_like(measured, np.nan)

    figure = Figure(figsize=(7, 6.4))
    axes = add_triangle(figure)
    size = 24 if len(first) < 100 else 6
    axes.plot(*corners(np.stack([measured, predicted, gaps], axis=1)), color=ACCENT, linewidth=0.7)
    axes.scatter(*corners(measured), s=size, color=INK, label="Lab", zorder=3)
    axes.scatter(*corners(predicted), s=size / 2, color=ACCENT, label="Predicted", zorder=3)
    axes.legend(loc="upper right", frameon=False)
    return figure


def confusion_matrix(
    classes: Sequence[str], true: ArrayLike, named: ArrayLike, title: str = ""
) -> Figure:
    """`true` and `named` give each photo's positions in `classes`."""
    used = np.union1d(true, named)
    table = np.zeros((len(used),) * 2)
    np.add.at(table, (np.searchsorted(used, true), np.searchsorted(used, named)), 1)
    names = [classes[index] for index in used]
    side = min(10, 3 + 0.35 * len(used))
    figure = _figure(side, side)
    axes = figure.subplots()
    axes.imshow(table, cmap="Blues")
    for (row, column), count in np.ndenumerate(table):
        if count:
            colour = "white" if count > table.max() / 2 else "black"
            axes.text(column, row, f"{count:.0f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(used)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(used)), names)
    axes.set(title=title, xlabel="Named by the model", ylabel="True class")
    return figure


def roc_and_precision_recall(outcomes: ClassOutcomes, chances: np.ndarray) -> Figure:
    """`chances` has a row for each photo and a column for each class."""
    figure = _figure(10, 4)
    roc, recall = figure.subplots(1, 2)
    for order, index in enumerate(np.unique(outcomes.true)):
        is_class, style = outcomes.true == index, {"ls": "-" if order < 10 else "--"}
        if not is_class.all():
            roc.plot(*roc_curve(is_class, chances[:, index])[:2], **style)
            precisions, recalls, _ = precision_recall_curve(is_class, chances[:, index])
            recall.step(recalls, precisions, where="post", label=outcomes.names[index], **style)
    roc.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    roc.set(title="ROC", xlabel="False-positive rate", ylabel="True-positive rate")
    recall.set(title="Precision and recall", xlabel="Recall", ylabel="Precision")
    if recall.lines:
        figure.legend(loc="outside right center", frameon=False)
    return figure


def error_against_samples(points: Sequence[Point]) -> Figure:
    figure = _figure(6.5, 3.6)
    axes = figure.subplots()
    samples, errors = [point.samples for point in points], np.array([p.error for p in points])
    lines = axes.plot(samples, errors, marker="o")
    if len(lines) == len(FRACTIONS):
        axes.legend(lines, FRACTIONS, frameon=False)
    title = "RMSE (points)" if len(lines) > 1 else "Wrong class (%)"
    axes.set(xlabel="Samples trained on", ylabel=title, ylim=(0, 1.15 * errors.max() + 0.1))
    return figure


def training_curves(curves: Curves) -> Figure:
    """A column for each stage: its loss and, below that, its accuracy if it has one."""
    stages = [name for name in curves if not name.endswith(ACCURACY)]
    rows = {"Loss": ""} | ({"Accuracy": ACCURACY} if len(stages) < len(curves) else {})
    figure = _figure(min(11, 4 * len(stages)), 0.4 + 2.8 * len(rows))
    grid = figure.subplots(len(rows), len(stages), squeeze=False)
    for panels, (label, ending) in zip(grid, rows.items(), strict=True):
        for axes, stage in zip(panels, stages, strict=True):
            if stage + ending not in curves:
                axes.remove()
                continue
            for name, values in curves[stage + ending].items():
                axes.plot(range(1, len(values) + 1), values, label=name, marker=".", markersize=3)
            axes.set(title=stage, xlabel="Epoch", ylabel=label, ylim=(0, 1.02) if ending else None)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            axes.legend(frameon=False)
    return figure
