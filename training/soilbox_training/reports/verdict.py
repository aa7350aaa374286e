"""How far to trust a model, in plain words, for the report, the model card and the terminal."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from soilbox.soil.enough import ADVISED_FIELDS, ADVISED_SAMPLES, MIN_GROUPS
from soilbox.soil.texture import CLASSES, FRACTIONS, class_index, to_tenths
from soilbox_training.datasets.dataset import Dataset
from soilbox_training.datasets.readiness import too_few_fields
from soilbox_training.evaluation.metrics import Metrics, failed_intervals
from soilbox_training.reports.terminal import Table

FEW_OF_A_CLASS = 5
BY_HAND = 0.66
"""How often professionals name the exact class by feel (Salley and others)."""


def verdict(metrics: Metrics, dataset: Dataset) -> list[str]:
    """The `findings`, and what to do next on a workstation."""
    return [*findings(metrics, dataset), f"Next: {_next_step(metrics, dataset)}"]


def findings(metrics: Metrics, dataset: Dataset) -> list[str]:
    """Paragraphs about a cross-validated model, the most important first."""
    paragraphs = [*provenance(dataset), *accuracy_in_words(metrics)]
    if too_few_fields(dataset):
        paragraphs.insert(
            0,
            "Do not act on this model yet. Without fields, the figures below come from samples "
            "whose neighbours it trained on, and they flatter it.",
        )
    if dataset.kind == "fractions":
        held, amount = f"{dataset.grouping}s", f"{metrics['samples']} samples"
        if dataset.grouping == "site":
            held, amount = "fields", f"{amount} from {metrics['groups']} fields"
        tested = f"{metrics['photos']} photos of {amount}, held out in turn"
        paragraphs.append(_soils_seen(dataset))
    else:
        held, amount = "photos", f"{metrics['photos']} photos"
        tested = f"{amount}, held out in turn, each with its copies"
        paragraphs += _rare_classes(dataset)
    paragraphs.append(f"Every figure is from {held} that the model had not seen: {tested}.")
    if dataset.grouping != "site":
        some = any(sample.site for sample in dataset.samples)
        paragraphs.append(
            f"{'Some samples have no field' if some else 'The dataset names no fields'}, so these "
            "figures and the intervals are unproven on new fields, where errors are usually larger."
        )
    if metrics["samples"] < ADVISED_SAMPLES or metrics["groups"] < ADVISED_FIELDS:
        paragraphs.append(
            f"{amount} can support very little. The figures show whether the method works on "
            "these photos; they are no evidence of accuracy on other soils, and no decision "
            "should rest on this model alone."
        )
    return paragraphs


def later_verdict(metrics: Metrics) -> list[str]:
    """Paragraphs about a bundle on new lab results. A need to retrain comes first."""
    paragraphs = accuracy_in_words(metrics) if "accuracy" in metrics else []
    if not metrics["retrain"]:
        is_sound = paragraphs and metrics["groups"] >= MIN_GROUPS and metrics["better_than_guess"]
        advice = (
            "keep using it, and test it again as results come in."
            if is_sound
            else ("get results from more fields, then test it again.")
        )
        return [*paragraphs, f"Next: {advice}"]
    failed = _failed(metrics)
    why = (
        f"The truth fell outside {failed} far more often than 1 time in 10"
        if failed
        else "It refused most of these photos as unfamiliar"
    )
    return [
        f"Retrain this model. {why}, so do not act on its answers for these fields.",
        *paragraphs[1:],
        "Next: put these results in one dataset with the earlier ones, then retrain with soilbox "
        "train, export and flash.",
    ]


def provenance(dataset: Dataset) -> list[str]:
    simulated = "The soil is simulated. These figures say nothing about accuracy on real soil."
    return [simulated] if dataset.simulated else []


def accuracy_in_words(metrics: Metrics) -> list[str]:
    too_few = metrics["groups"] < MIN_GROUPS  # only in a later evaluation
    better = metrics["better_than_guess"] and not too_few
    if failed := _failed(metrics):
        opening = (
            f"The truth fell outside {failed} far more often than 1 time in 10, so the model "
            "may be surer than it should be."
        )
        if not better:
            opening += " Nor is it clearly better than guessing."
    elif better:
        opening = "This model does better than guessing."
    elif too_few:
        opening = (
            "These results are too few to tell whether the model beats guessing, which takes "
            f"{MIN_GROUPS} fields or more."
        )
    else:
        opening = "This model is not clearly better than guessing, so do not act on its answers."
    accuracy = (
        f"It names the right class for {metrics['accuracy']:.0%} of photos "
        f"(guessing: {metrics['baseline_accuracy']:.0%}), and its list of possible classes holds "
        f"the right one for {metrics['possible_classes_coverage']:.0%}."
    )
    if metrics["kind"] == "classes":
        return [f"{opening} {accuracy}"]

    def by_fraction(name: str, form: str, unit: str = "") -> str:
        return _listed(f"{metrics[name][one]:{form}}{unit} for {one}" for one in FRACTIONS)

    paragraphs = [
        opening,
        f"A scan is typically off by {by_fraction('mae', '.1f', ' points')}.",
        f"Its 90% intervals span {by_fraction('interval_width', '.0f', ' points')}, and hold the "
        f"lab's value at a rate of {by_fraction('coverage', '.0%')}.",
        f"{accuracy} {_beside_hand(metrics)}",
    ]
    weak = [name for name, good in metrics["fraction_better_than_guess"].items() if not good]
    if better and weak:
        paragraphs.insert(1, f"For {_listed(weak)} it is no better than a guess.")
    return paragraphs


def headline_table(metrics: Metrics) -> Table:
    """The main figures beside guessing's. Brackets are 95% bootstrap intervals over groups."""
    rows = [["", "Model", "Guessing"]]

    def bracket(ends: list[float], form: str) -> str:
        """Redrawing one or two groups hardly moves a figure, which would look like certainty."""
        return f" [{ends[0]:{form}}–{ends[1]:{form}}]" if metrics["groups"] >= MIN_GROUPS else ""

    def add(title: str, name: str, form: str, span: str = "") -> None:
        values = metrics[name], metrics[f"baseline_{name}"]
        model, guess = (
            " / ".join(f"{value[one]:{form}}" for one in FRACTIONS)
            if isinstance(value, dict)
            else f"{value:{form}}"
            for value in values
        )
        rows.append([title, model + span, guess])

    if metrics["kind"] == "fractions":
        for name in FRACTIONS:
            model = f"{metrics['rmse'][name]:.1f}{bracket(metrics['rmse_interval'][name], '.1f')}"
            rows.append([f"RMSE of {name}, points", model, f"{metrics['baseline_rmse'][name]:.1f}"])
        add("Interval width, sand / silt / clay", "interval_width", ".1f")
        add("Interval coverage", "coverage", ".0%")
        add("Right or adjacent class", "adjacent_accuracy", ".1%")
    span = bracket(metrics["accuracy_interval"], ".0%")
    add("Right class (plain accuracy)", "accuracy", ".1%", span)
    add("Class shown alone", "shown_alone", ".0%")
    add("Possible classes hold the right one", "possible_classes_coverage", ".0%")
    add("Possible classes listed", "possible_classes_size", ".1f")
    return rows


def _failed(metrics: Metrics) -> str | None:
    names = [
        "the list of possible classes" if name == "classes" else f"the {name} interval"
        for name in failed_intervals(metrics)
    ]
    return _listed(names) if names else None


def _beside_hand(metrics: Metrics) -> str:
    """Among like soils any guess is often right, so only a model that beats one earns praise."""
    low, high = metrics["accuracy_interval"] if metrics["groups"] >= MIN_GROUPS else (0, 1)
    if high < BY_HAND:
        how = "does worse than"
    elif not metrics["better_than_guess"]:
        how = "is no evidence that it matches"
    else:
        how = "does better than" if low > BY_HAND else "cannot yet be told from"
    return f"That {how} texturing by hand, at which professionals get about {BY_HAND:.0%}."


def _next_step(metrics: Metrics, dataset: Dataset) -> str:
    if why := too_few_fields(dataset):
        return f"name the fields, then train again. {why}"
    is_sound = metrics["better_than_guess"] and not failed_intervals(metrics)
    if dataset.kind == "classes":
        return "run soilbox export." if is_sound else "add photos of each class, and train again."
    more = "soilbox dataset suggest chooses the bags to send."
    if not is_sound:
        return (
            "look at the worst samples in the report for a swapped bag. Then get lab results from "
            f"more fields, as unlike each other as you can find, and train again. {more}"
        )
    return (
        "run soilbox export, and flash the bundle. Keep sending about one bag from each new field "
        f"to the lab, and test the model on those with soilbox evaluate. {more}"
    )


def _rare_classes(dataset: Dataset) -> list[str]:
    counts = Counter(label for label, _ in {(one.label, one.group) for one in dataset.samples})
    rare = sorted(str(label) for label, count in counts.items() if count < FEW_OF_A_CLASS)
    if not rare:
        return []
    return [
        f"It has seen fewer than {FEW_OF_A_CLASS} different photos of {_listed(rare)}, and may "
        "confidently give such soil another class."
    ]


def _soils_seen(dataset: Dataset) -> str:
    fractions = np.array([sample.fractions for sample in dataset.samples])
    ranges = _listed(
        f"{column.min():.0f}–{column.max():.0f}% {name}"
        for name, column in zip(FRACTIONS, fractions.T, strict=True)
    )
    seen = set(class_index(to_tenths(fractions)))
    unseen = [name for index, name in enumerate(CLASSES) if index not in seen]
    quoted = [f"“{name}”" for name in unseen]
    never = f" None of them was of the class {_listed(quoted, 'or')}." if unseen else ""
    return f"It learned from soils with {ranges}, and gives no figure beyond those.{never}"


def _listed(items: Iterable[str], word: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {word} {last}" if others else last
