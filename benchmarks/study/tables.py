"""The results page's tables, as lines of Markdown."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.study import plan
from benchmarks.study.plan import Job
from benchmarks.study.records import Records
from soilbox_training.published.experiments.report import guessed_headline
from soilbox_training.systems.registry import SYSTEMS, Preset

HEADINGS = {
    "boku": "`boku`: RMSE",
    "textures-7": "`textures-7`: accuracy",
    "types-5": "`types-5`: accuracy",
    plan.SIMULATED: "**Simulated**: RMSE",
}
NONE = "not run"


def held_out(stored: Records, preset: Preset) -> list[str]:
    columns = []
    for dataset in plan.SETS:
        if not (by_system := _comparable(stored, dataset, preset)):
            columns.append([NONE] * len(SYSTEMS) + [""] * 4)
            continue
        found = {name: stored.headline(jobs) for name, jobs in by_system.items()}
        kind, first = stored.examples(dataset).kind, next(iter(by_system.values()))
        best = (min if kind == "fractions" else max)(one.value for one in found.values())
        cells = dict.fromkeys(SYSTEMS, NONE)
        for name, (value, low, high) in found.items():
            bold = "**" * (value == best and len(found) == len(SYSTEMS))
            cells[name] = f"{bold}{value:.1f}{bold} [{low:.1f}–{high:.1f}]"
        guess = np.mean([guessed_headline(stored.get(j)["scores"] | {"kind": kind}) for j in first])
        shares = sorted({round(100 * stored.get(jobs[0])["share"]) for jobs in by_system.values()})
        seen = "–".join(map(str, shares)) + "%"
        by_seed = ([stored.headline([job]).value for job in jobs] for jobs in by_system.values())
        gap = max(map(np.ptp, by_seed))
        columns.append([*cells.values(), f"{guess:.1f}", seen, str(len(first)), f"{gap:.1f}"])
    names = [*_coded(SYSTEMS), "Guessing", "Photo seen", "Seeds", "Widest gap between seeds"]
    return _markdown(["", *HEADINGS.values()], list(zip(names, *columns, strict=True)))


def differences(stored: Records, preset: Preset) -> list[str]:
    reference, *others = SYSTEMS
    rows = [_coded([name]) for name in others]
    for dataset in plan.SETS:
        jobs = _comparable(stored, dataset, preset)
        for name, row in zip(others, rows, strict=True):
            if name in jobs and reference in jobs:
                value, low, high = stored.headline(jobs[name], jobs[reference])
                row.append(f"{value:+.1f} [{low:+.1f}, {high:+.1f}]")
            else:
                row.append(NONE)
    return _markdown(["", *HEADINGS.values()], rows)


def own_splits(stored: Records, preset: Preset) -> list[str]:
    rows = []
    for paper in SYSTEMS[1:]:
        job = plan.own_split(paper, preset)
        whole, own = stored.read(job._replace(on_papers_split=False)), stored.read(job)
        tested = ({"held-out groups": whole["scores"]} if whole else {}) | (own or {}).get(
            "splits", {}
        )
        for place, (title, scores) in enumerate(tested.items()):
            percent = [f"{100 * scores[key]:.1f}" for key in ("accuracy", "ovr_accuracy")]
            rows.append([f"`{paper}`, `{job.dataset}`" * (place == 0), title, *percent])
    return _markdown(["", "Tested on", "Accuracy", "One-vs-rest"], rows)


def moves(stored: Records, preset: Preset) -> list[str]:
    """Over every fold of the first seed, on every set."""
    made: dict[str, Counter[str]] = defaultdict(Counter)
    for dataset in plan.SETS:
        for job in plan.systems(dataset, preset, plan.SEEDS[0]):
            for search in (stored.read(job) or {}).get("searches", {}).values():
                made[search["tuner"].upper()].update(search["moves"])
    return [
        f"- {tuner}: {', '.join(f'{move} {count:,}' for move, count in counts.items())}"
        for tuner, counts in made.items()
    ]


def progress(stored: Records, preset: Preset) -> list[str]:
    """How much is stored, and the names of the rest."""
    stages = plan.stages(preset)
    records = [stored.read(job) for jobs in stages.values() for job in jobs]
    done = [record["cpu_s"] for record in records if record]
    lines = [
        f"{len(done)} of {len(records)} runs are stored, and took {sum(done) / 60:.0f} CPU minutes."
    ]
    missing = []
    for title, jobs in stages.items():
        left = [job for job in jobs if not stored.read(job)]
        if left and len(left) == len(jobs):
            missing.append(title)
        elif left:
            names = [job.entry.title for job in left]
            if len({job.dataset for job in jobs}) > 1:
                names = _coded(list(dict.fromkeys(job.dataset for job in left)))
            missing.append(
                f"{title} ({', '.join(names) if len(names) < 5 else f'{len(left)} rows'})"
            )
    return [*lines, "", f"**Not run:** {'; '.join(missing)}."] if missing else lines


def _comparable(stored: Records, dataset: str, preset: Preset) -> dict[str, list[Job]]:
    """By system: its jobs of the seeds that all five have finished, or else of the first seed."""
    by_seed = [plan.systems(dataset, preset, seed) for seed in plan.SEEDS]
    whole = [jobs for jobs in by_seed if all(map(stored.read, jobs))]
    found = defaultdict(list)
    for jobs in whole or by_seed[:1]:
        for job in filter(stored.read, jobs):
            found[job.entry.title].append(job)
    return found


def _coded(names: Sequence[str]) -> list[str]:
    return [f"`{name}`" for name in names]


def _markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [f"| {' | '.join(row)} |".replace("|  |", "| |") for row in (header, *rows)]
    return [lines[0], "|" + "---|" * len(header), *lines[1:]]
