"""Every stored result as a row of a CSV file, beside the first row of its table."""

import csv
import io
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.study import plan
from benchmarks.study.plan import Job
from benchmarks.study.records import Record, Records
from soilbox.soil.texture import FRACTIONS
from soilbox_training.systems.registry import Preset

PRESETS: tuple[Preset, ...] = ("cpu", "paper")
CLASS_SCORES = ("accuracy", "ovr_accuracy", "precision", "recall", "f1", "kappa", "auc", "jaccard")


def sheets(stored: Records) -> dict[str, str]:
    """By file name: the five systems for each seed, then each paper's baselines and ablations."""
    tables = {
        "systems": [
            ("systems", plan.systems(dataset, preset, seed))
            for preset in PRESETS
            for dataset in plan.SETS
            for seed in plan.SEEDS
        ]
    }
    for paper in plan.NEAREST_SET:
        tables[paper] = [
            (title, jobs)
            for preset in PRESETS
            for seed in plan.SEEDS
            for title, jobs in plan.tables_of(paper, preset, seed).items()
            if any(map(stored.read, jobs[1:]))
        ]
    return {
        f"{name}.csv": _as_csv([row for title, jobs in own for row in _rows(stored, title, jobs)])
        for name, own in tables.items()
    }


def _rows(stored: Records, title: str, jobs: Sequence[Job]) -> Iterator[Record]:
    for job in filter(stored.read, jobs):
        record = stored.get(job)
        scores, searches = record["scores"], record["searches"]
        row = {"table": title, "row": job.entry.title, "set": job.dataset}
        row |= {key: record[key] for key in ("preset", "seed")}
        row |= zip(("headline", "low", "high"), stored.headline([job]), strict=True)
        if job != jobs[0] and stored.read(jobs[0]):
            names = ("difference", "difference_low", "difference_high")
            row |= zip(names, stored.headline([job], jobs[:1]), strict=True)
        row |= {
            "fold_mean": np.mean(record["by_fold"]),
            "fold_sd": np.std(record["by_fold"], ddof=1),
        }
        row |= {key: scores[key] for key in CLASS_SCORES if key in scores}
        for key in (key for key in ("rmse", "mae", "r2") if key in scores):
            row |= {f"{name}_{key}": scores[key][name] for name in FRACTIONS}
        row |= {f"{name}_search_cost": np.mean(one["costs"]) for name, one in searches.items()}
        if "phi" in searches:
            row["phi_bins"] = np.mean(searches["phi"]["kept"])
        yield row | {key: record[key] for key in ("share", "columns", "training_s", "cpu_s")}


def _as_csv(rows: Sequence[Record]) -> str:
    text = io.StringIO()
    fullest_first = sorted(rows, key=len, reverse=True)
    names = list(dict.fromkeys(key for row in fullest_first for key in row))
    sheet = csv.DictWriter(text, names, lineterminator="\n")
    sheet.writeheader()
    for row in rows:
        sheet.writerow({k: f"{v:.4g}" if isinstance(v, float) else v for k, v in row.items()})
    return text.getvalue()
