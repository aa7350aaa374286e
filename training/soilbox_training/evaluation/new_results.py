"""Scoring a bundle, as a box runs it, on lab results that came after its training."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from soilbox.base.errors import InputError
from soilbox.base.files import file_sha256
from soilbox.imaging.photos import read_photo
from soilbox.imaging.setups import Setup
from soilbox.model.analysis import analyse_with_outputs
from soilbox.model.figures import answer
from soilbox.model.model import Model
from soilbox.model.preparation import Floats
from soilbox.model.trained_on import TrainedOn, read_trained_on
from soilbox.model.uncertainty import LabelUncertainty
from soilbox.soil.enough import MIN_GROUPS
from soilbox.soil.reading import Reading
from soilbox.soil.texture import FRACTIONS
from soilbox_training.base.parallel import map_photos
from soilbox_training.datasets.dataset import Dataset
from soilbox_training.datasets.examples import Examples, Rows
from soilbox_training.evaluation.metrics import Metrics, failed_intervals, score_beside_guess
from soilbox_training.evaluation.predictions import Answers
from soilbox_training.evaluation.seen import count_from_known_sites, new_samples


def read_with_shares(model: Model, photo: Path) -> tuple[Reading, Floats | None]:
    """A reading keeps only the likeliest class's share, and the AUC needs them all."""
    reading, outputs = analyse_with_outputs(read_photo(photo), model)
    return reading, None if outputs is None else model.graphs.split(outputs)[0]


def evaluate_model(model: Model, dataset: Dataset) -> Metrics:
    """Figures for all new samples, and under `boxes` for each box's. Refusals are only counted."""
    names = _check_fit(model, dataset)
    if not dataset.samples:
        raise InputError(f"{dataset.root} has no usable results; soilbox dataset check says why")
    seen = read_trained_on(model.bundle)
    digests = [map(file_sha256, sample.photos) for sample in dataset.samples]
    samples = new_samples(seen, dataset.samples, digests)
    if not samples:
        raise InputError(
            f"the model trained on all {len(dataset.samples)} samples of {dataset.root}, "
            "so they cannot test it; add new lab results"
        )
    examples = Examples.of(replace(dataset, samples=tuple(samples)), names)
    found = map_photos(partial(read_with_shares, model), examples.photos, "Analysing")
    boxes = np.array([sample.box or "" for sample in samples for _ in sample.photos])

    def scored(rows: Rows) -> Metrics:
        return _score(seen, examples.take(rows), [found[row] for row in rows])

    overall = scored(np.arange(len(examples)))
    return {
        "model": model.manifest.name,
        "simulated": dataset.simulated,
        "samples_trained_on": len(dataset.samples) - len(samples),
        "samples_from_training_sites": count_from_known_sites(seen, samples),
        **overall,
        "retrain": bool(failed_intervals(overall)) or _mostly_unfamiliar(overall),
        "boxes": {box: scored(np.flatnonzero(boxes == box)) for box in sorted(set(boxes) - {""})},
    }


def _mostly_unfamiliar(metrics: Metrics) -> bool:
    statuses = metrics["statuses"]
    return statuses.get("unfamiliar", 0) > max(statuses.get("ok", 0), MIN_GROUPS - 1)


def _check_fit(model: Model, dataset: Dataset) -> tuple[str, ...]:
    """The names of the model's outputs, if it can answer for this dataset."""
    uncertainty, setup = model.graphs.uncertainty, model.manifest.setup
    if uncertainty.kind != dataset.kind:
        raise InputError(f"the model gives {uncertainty.kind}, and the dataset has {dataset.kind}")
    if setup != dataset.setup:
        raise InputError(
            f"the model is for {_named(setup)}, and the dataset's setup.toml names "
            f"{_named(dataset.setup)}; a model holds only for its own"
        )
    if not isinstance(uncertainty, LabelUncertainty):
        return FRACTIONS
    if unknown := {str(sample.label) for sample in dataset.samples} - set(uncertainty.labels):
        raise InputError(f"the model has no class {', '.join(sorted(unknown))}")
    return uncertainty.labels


def _named(setup: Setup | None) -> str:
    if setup is None:
        return "no setup"
    return f"the setup {setup.name}" + (f" at {setup.px_per_mm:g} px/mm" if setup.px_per_mm else "")


def _score(
    seen: TrainedOn, examples: Examples, found: Sequence[tuple[Reading, Floats | None]]
) -> Metrics:
    statuses = {"statuses": dict(Counter(reading.status for reading, _ in found))}
    rows = np.flatnonzero([reading.status == "ok" for reading, _ in found])
    if not len(rows):
        return statuses
    examples = examples.take(rows)
    readings, shares = zip(*(found[row] for row in rows.tolist()), strict=True)
    guessed = answer(seen.guess, seen.guess_uncertainty)
    guess = Answers(examples, np.tile(seen.guess, (len(rows), 1)), [guessed] * len(rows))
    return statuses | score_beside_guess(Answers(examples, np.array(shares), readings), guess)
