"""Which of each paper's claims held, by one rule, from the results that are stored."""

from collections import defaultdict
from collections.abc import Sequence

from benchmarks.study import plan
from benchmarks.study.plan import Job
from benchmarks.study.records import Records
from soilbox_training.published.experiments.pairing import Estimate
from soilbox_training.systems.registry import Preset

NOT_RUN = "Not run"
VERDICTS = ("Held", "Reversed", "Not shown", NOT_RUN)


def claim_lines(stored: Records, preset: Preset) -> list[str]:
    """A list item for each paper."""
    lines = []
    for paper, claims in plan.CLAIMS.items():
        tables, found = plan.tables_of(paper, preset), defaultdict(list)
        for claim in claims:
            gain = _gain(stored, [plan.pair(paper, claim, preset, seed) for seed in plan.SEEDS])
            found[verdict(gain)].append(claim.words + (f" ({gain.value:+.1f})" if gain else ""))
        sentences = [f"{name}: {'; '.join(found[name])}." for name in VERDICTS if found[name]]
        if baselines := tables.get("baselines"):
            sentences.append(_against_baselines(stored, *baselines))
        lines.append(f"- **`{paper}`, on `{plan.NEAREST_SET[paper]}`.** {' '.join(sentences)}")
    return lines


def verdict(gain: Estimate | None) -> str:
    if gain is None:
        return NOT_RUN
    return "Held" if gain.low > 0 else "Reversed" if gain.high < 0 else "Not shown"


def _gain(stored: Records, pairs: Sequence[tuple[Job, Job]]) -> Estimate | None:
    """Above zero where each pair's first is better: in points of accuracy, or of error saved."""
    if not (finished := [pair for pair in pairs if all(map(stored.read, pair))]):
        return None
    better, over = zip(*finished, strict=True)
    is_error = stored.examples(better[0].dataset).kind == "fractions"
    return stored.headline(over, better) if is_error else stored.headline(better, over)


def _against_baselines(stored: Records, whole: Job, *baselines: Job) -> str:
    found = defaultdict(list)
    for job in baselines:
        found[verdict(_gain(stored, [(whole, job)]))].append(f"`{job.entry.title}`")
    words = ("clearly ahead of", "clearly behind", "not told apart from", "not run against")
    parts = [
        f"{phrase} {', '.join(found[name])}"
        for name, phrase in zip(VERDICTS, words, strict=True)
        if found[name]
    ]
    return f"Among its baselines it is {'; '.join(parts)}."
