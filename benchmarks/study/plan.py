"""What the study consists of, in the order in which it runs."""

import hashlib
import re
from dataclasses import asdict
from typing import NamedTuple

from soilbox_training.published.baselines.table import BASELINES
from soilbox_training.published.experiments.entries import Entry, named_entries, study_entries
from soilbox_training.systems.registry import SYSTEMS, Preset

SIMULATED = "simulated"
SETS = ("boku", "textures-7", "types-5", SIMULATED)
NEAREST_SET = {"dlac": "boku", "gbodl": "types-5", "dmodl": "types-5", "atfem": "textures-7"}
"""Where each paper's baselines, ablations and own split are run."""
SEEDS = (0, 1, 2)
FOLDS = 5


class Claim(NamedTuple):
    """That a table's first row, the whole system, is better than the row `over`."""

    words: str
    table: str
    over: str


CLAIMS = {
    "atfem": [
        Claim("preprocessing helps", "preprocessing", "raw"),
        Claim("F-HOG beats HOG", "descriptors", "HOG"),
        Claim("EWJFO's φ-pixels beat the top 12%", "phi-selection", "top 12%"),
        Claim("handcrafted features help", "feature-groups", "deep features alone"),
        Claim("three branches beat Swin alone", "branches", "Swin-FANet"),
        Claim("regularisation helps", "regularisation", "none"),
    ],
    "dlac": [
        Claim("the network helps the forest", "forest-alone", "particle + colour + texture"),
        Claim("all features beat colour alone", "features", "colour"),
    ],
    "gbodl": [
        Claim("GBO and AOA beat random search", "tuners", "random search"),
        Claim("it beats 50 epochs' training", "epochs", "50 epochs"),
    ],
    "dmodl": [
        Claim("the filter helps", "stages", "no bilateral filter"),
        Claim("the autoencoder helps", "stages", "no autoencoder"),
        Claim("DMO beats fixed settings", "stages", "no DMO"),
        Claim("DMO beats random search", "stages", "random search for DMO"),
    ],
}


class Job(NamedTuple):
    """One cross-validation. Variants that are the same system share a job."""

    dataset: str
    entry: Entry
    on_papers_split: bool = False

    @property
    def name(self) -> str:
        """Its result's path, without the ending: the options that differ from the default."""
        system = self.entry.system
        options = asdict(system)
        stem = options.get("method", system.name)
        usual = asdict(named_entries([stem], system.preset, system.seed)[0].system)
        changed = repr({key: value for key, value in options.items() if value != usual[key]})
        if changed != "{}":
            words = "-".join(re.findall(r"[a-z0-9.]+", changed.lower()))[:48].strip("-.")
            stem += f"-{words}-{hashlib.sha256(changed.encode()).hexdigest()[:4]}"
        split = "-own-split" * self.on_papers_split
        return f"{self.dataset}/{system.preset}-{system.seed}-{stem}{split}"


def systems(dataset: str, preset: Preset, seed: int) -> list[Job]:
    return [Job(dataset, entry) for entry in named_entries(SYSTEMS, preset, seed)]


def tables_of(paper: str, preset: Preset, seed: int = SEEDS[0]) -> dict[str, list[Job]]:
    """A paper's baselines and each of its ablations. Every table starts with the whole system."""
    baselines = [name for name, row in BASELINES.items() if row.paper == paper]
    tables = {"baselines": named_entries([paper, *baselines], preset, seed)} if baselines else {}
    tables |= study_entries(paper, [], preset, seed)
    return {
        title: [Job(NEAREST_SET[paper], entry) for entry in entries]
        for title, entries in tables.items()
    }


def pair(paper: str, claim: Claim, preset: Preset, seed: int) -> tuple[Job, Job]:
    """The whole system, and the variant that it is claimed to beat."""
    whole, *variants = tables_of(paper, preset, seed)[claim.table]
    (over,) = (job for job in variants if job.entry.title == claim.over)
    return whole, over


def own_split(paper: str, preset: Preset) -> Job:
    return Job(NEAREST_SET[paper], named_entries([paper], preset, 0)[0], on_papers_split=True)


def stages(preset: Preset) -> dict[str, list[Job]]:
    """Every job once, under the first stage that needs it."""

    def every_set(seed: int) -> list[Job]:
        return [job for dataset in SETS for job in systems(dataset, preset, seed)]

    wanted = {f"five systems, seed {SEEDS[0]}": every_set(SEEDS[0])}
    for paper in NEAREST_SET:
        wanted[f"`{paper}`: own split"] = [own_split(paper, preset)]
        wanted |= {f"`{paper}`: {name}": jobs for name, jobs in tables_of(paper, preset).items()}
    for seed in SEEDS[1:]:
        wanted[f"five systems, seed {seed}"] = every_set(seed)
        for paper, claims in CLAIMS.items():
            variants = [pair(paper, claim, preset, seed)[1] for claim in claims]
            wanted[f"`{paper}`: claims, seed {seed}"] = variants

    first = {job.name: title for title, jobs in reversed(wanted.items()) for job in jobs}
    return {title: [j for j in jobs if first[j.name] == title] for title, jobs in wanted.items()}
