"""An experiment as JSON, as a page and on the terminal."""

import json
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from matplotlib.figure import Figure

from soilbox.base.errors import SoilboxError
from soilbox.base.files import write_durably
from soilbox.soil.texture import CLASSES, FRACTIONS
from soilbox_training.datasets.examples import Examples
from soilbox_training.evaluation.metrics import Metrics
from soilbox_training.published.experiments.experiment import Row, Summary
from soilbox_training.published.experiments.store import Store, one_vs_rest
from soilbox_training.reports.class_tables import mean_and_deviation
from soilbox_training.reports.page import Picture, Section, plot_picture, write_page
from soilbox_training.reports.plots import ACCENT, INK, confusion_matrix, training_curves
from soilbox_training.reports.searches import convergence
from soilbox_training.reports.terminal import Table, show
from soilbox_training.reports.verdict import provenance

HEADLINES = {"fractions": "Mean RMSE, points", "classes": "Accuracy (%)"}
FURTHER = {
    "fractions": {
        "accuracy": ("Accuracy", ".1%"),
        "ovr_accuracy": ("One-vs-rest", ".1%"),
        "mae": ("MAE", ".1f"),
        "r2": ("R²", ".2f"),
        "coverage": ("90% coverage", ".0%"),
    },
    "classes": {
        title.lower(): (title, ".3f")
        for title in ("Precision", "Recall", "F1", "Jaccard", "Specificity", "Kappa", "AUC")
    },
}
SMOKE = "The smoke preset only shows that the code runs: its networks are tiny stand-ins."
PAPER_SPLITS = (
    "A paper's split overstates accuracy on new soil, and serves only to be read beside the paper. "
    "Each paper splits photos at random, so a soil or a duplicate can fall on both sides. "
    "One-vs-rest accuracy, which the papers report, is 1 − 2(1 − accuracy) / classes. "
    "A single split tests few photos, so chance moves its figures too."
)


def publish(store: Store, summary: Summary, stem: str, title: str) -> None:
    """Write `stem.json` and `stem.html` and print the tables. Raises if any entry failed."""
    content = json.dumps(summary, indent=2, allow_nan=False).encode()
    write_durably(store.folder / f"{stem}.json", content)
    page, sections = store.folder / f"{stem}.html", list(_sections(store, summary))
    subtitle = (
        f"Preset {summary['preset']}, seed {summary['seed']}, "
        f"{summary['folds']} folds of whole {summary['held_out']}s"
    )
    write_page(page, f"{title} on {summary['dataset']}", subtitle, sections)
    for section in (section for section in sections if section.text or section.tables):
        show([section.title, *section.text], *section.tables[:1])
    print(f"The plots are in {page}")
    if summary["failures"]:
        raise SoilboxError("; ".join(summary["failures"]))


def _sections(store: Store, summary: Summary) -> Iterator[Section]:
    examples, grouping = store.examples, summary["held_out"]
    preset = f"preset {summary['preset']}"
    smoke = [SMOKE] if summary["preset"] == "smoke" else []
    yield Section(
        "How to read this",
        [
            *provenance(store.dataset),
            *smoke,
            f"Every row was scored on the same folds, on {grouping}s that it had not seen: "
            f"{len(examples)} photos in {len(set(examples.groups))} {grouping}s. Brackets hold 95% "
            f"of redrawings of those {grouping}s. A difference is from the first row, in the same "
            "redrawings; where its bracket holds 0, these photos do not tell the two apart. "
            "About one in twenty equal pairs will seem to differ, and more when "
            f"{grouping}s are few.",
            "The brackets leave out the luck of training, which can move a row by several points. "
            "Repeat with another seed before you trust a difference.",
            f"Every row learned from the same {grouping}s, and saw as near to "
            f"{summary['share']:.0%} of each photo as its tiles allow.",
            *summary["failures"],
        ],
        is_verdict=True,
    )
    for name, rows in summary["tables"].items():
        title = f"{name.capitalize()}, {preset}"
        tables = [
            _held_out_table(rows, examples),
            _further_table(rows, examples),
            _cost_table(rows),
        ]
        yield Section(title, [], tables, [plot_picture(_plot(rows, examples, title))])
        if any(row["paper_splits"] for row in rows):
            title = f"The papers' own splits, {preset}"
            yield Section(title, [PAPER_SPLITS], [_splits_table(rows, examples, grouping)])
        yield Section(
            f"{name.capitalize()}: how each row learned", pictures=_pictures(rows, examples)
        )


def _held_out_table(rows: Sequence[Row], examples: Examples) -> Table:
    def beside(metrics: Metrics, prefix: str = "") -> str:
        if examples.kind == "fractions":
            return _three(metrics[f"{prefix}rmse"])
        return f"{100 * one_vs_rest(metrics[f'{prefix}accuracy'], examples):.1f}"

    last = "Sand / silt / clay" if examples.kind == "fractions" else "One-vs-rest (%)"
    table = [["", HEADLINES[examples.kind], "Difference", last]]
    for row in rows:
        estimate = "{value:.1f} [{low:.1f}–{high:.1f}]".format(**row["headline"])
        difference = "{value:+.1f} [{low:+.1f}, {high:+.1f}]".format(**row["difference"])
        table.append(
            [row["name"], estimate, "" if row is rows[0] else difference, beside(row["held_out"])]
        )
    first = rows[0]["held_out"]
    return [*table, ["guessing", f"{guessed_headline(first):.1f}", "", beside(first, "baseline_")]]


def _further_table(rows: Sequence[Row], examples: Examples) -> Table:
    """The other scores that the papers report."""
    columns = FURTHER[examples.kind]
    table = [["", *(title for title, _ in columns.values()), "Beats guessing"]]
    for row in rows:
        metrics = row["held_out"]
        cells = [
            _three(value, form, "/") if isinstance(value, dict) else format(value, form)
            for name, (_, form) in columns.items()
            for value in [metrics[name]]
        ]
        table.append(
            [row["name"], *cells, "yes" if metrics["better_than_guess"] else "not clearly"]
        )
    return table


def _cost_table(rows: Sequence[Row]) -> Table:
    """The spread over folds, and what each row took. Counts and times are means over the folds."""
    table = [["", "Folds: mean ± SD", "Photo seen", "Columns read", "φ bins", "Training, CPU s"]]
    for row in rows:
        facts = row["training"]
        bins = [search["kept"] for search in facts["searches"].get("phi", ())]
        table.append(
            [
                row["name"],
                mean_and_deviation(row["by_fold"]),
                f"{facts['share']:.0%}",
                f"{facts['columns']:.0f}",
                f"{np.mean(bins):.0f}" if bins else "",
                f"{facts['training_s']:.1f}" if facts["training_s"] else "",
            ]
        )
    is_filled = [any(column[1:]) for column in zip(*table, strict=True)]
    return [list(compress(row, is_filled)) for row in table]


def _pictures(rows: Sequence[Row], examples: Examples) -> list[Picture]:
    """The searches' convergence, each row's confusion, and the first row's training curves."""
    lines: dict[str, dict[str, list[float]]] = {}
    for row in rows:
        for name, folds in row["training"]["searches"].items():
            histories = zip(*(search["history"] for search in folds), strict=False)
            lines.setdefault(name, {})[row["name"]] = [float(np.mean(step)) for step in histories]
    pictures = [plot_picture(convergence(lines), "The mean of the folds")] if lines else []
    if curves := rows[0]["training"]["curves"]:
        pictures.append(plot_picture(training_curves(curves), f"{rows[0]['name']}, first fold"))
    classes = CLASSES if examples.kind == "fractions" else examples.names
    return pictures + [
        plot_picture(confusion_matrix(classes, row["true"], row["named"], row["name"]))
        for row in rows
    ]


def _splits_table(rows: Sequence[Row], examples: Examples, grouping: str) -> Table:
    rmse = ["RMSE of sand / silt / clay"] if examples.kind == "fractions" else []
    table = [["", "Tested on", "Photos", *rmse, "Accuracy (%)", "One-vs-rest (%)"]]
    for row in rows:
        splits = {f"{row['paper']} paper: {name}": one for name, one in row["paper_splits"].items()}
        for name, metrics in ({f"held-out {grouping}s": row["held_out"]} | splits).items():
            low, high = (100 * end for end in metrics["accuracy_interval"])
            table.append(
                [
                    "" if name in splits else row["name"],
                    name,
                    str(metrics["photos"]),
                    *(_three(metrics["rmse"]) for _ in rmse),
                    f"{100 * metrics['accuracy']:.1f} [{low:.0f}–{high:.0f}]",
                    f"{100 * metrics['ovr_accuracy']:.1f}",
                ]
            )
    return table


def _plot(rows: Sequence[Row], examples: Examples, title: str) -> Figure:
    figure = Figure(figsize=(10, 1.6 + 0.3 * len(rows)), layout="constrained")
    own, paired = figure.subplots(1, 2, sharey=True)
    for axes, key in ((own, "headline"), (paired, "difference")):
        for place, row in enumerate(rows):
            axes.hlines(place, row[key]["low"], row[key]["high"], color=INK)
            axes.plot(row[key]["value"], place, "o", color=INK)
    own.axvline(
        guessed_headline(rows[0]["held_out"]), color=ACCENT, linestyle="--", label="guessing"
    )
    paired.axvline(0, color="0.6", linewidth=1, zorder=0)
    better = "lower" if examples.kind == "fractions" else "higher"
    own.set(xlabel=f"{HEADLINES[examples.kind]}; {better} is better", ylim=(len(rows) - 0.4, -0.6))
    own.set_yticks(range(len(rows)), [row["name"] for row in rows])
    paired.set(xlabel=f"Paired difference from {rows[0]['name']}")
    figure.suptitle(title)
    figure.legend(loc="outside upper right", frameon=False)
    return figure


def guessed_headline(metrics: Metrics) -> float:
    if metrics["kind"] == "classes":
        return 100 * metrics["baseline_accuracy"]
    return float(np.mean(list(metrics["baseline_rmse"].values())))


def _three(values: dict[str, float], form: str = ".1f", between: str = " / ") -> str:
    return between.join(format(values[name], form) for name in FRACTIONS)
