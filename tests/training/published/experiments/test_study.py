"""The study behind the results page: its plan, its resuming, and the page itself."""

import numpy as np
import pytest

from benchmarks.study import claims, page, plan, records, run, tables
from benchmarks.study.records import Records
from benchmarks.study.sheets import sheets
from soilbox_training.published.baselines.table import BASELINES
from tests.support.examples import examples_of
from tests.support.planted import planted_dataset


@pytest.mark.slow
def test_the_results_page_is_what_the_stored_results_give():
    text = page.PAGE.read_text(encoding="utf-8")
    assert all(f"<!--{name}-->" in text for name in page.BLOCKS)
    assert page.filled(text, Records(records.FOLDER)) == text, "run make results"


def test_the_plan_has_every_baseline_and_one_file_for_each_different_run():
    jobs = [job for stage in plan.stages("cpu").values() for job in stage]
    runs = {(job.dataset, repr(job.entry.system), job.on_papers_split) for job in jobs}
    assert len({job.name for job in jobs}) == len(runs) == len(jobs)
    assert {job.entry.title for job in jobs} >= set(BASELINES)
    assert [job.entry.system.seed for job in jobs] == sorted(job.entry.system.seed for job in jobs)


@pytest.mark.slow
def test_a_stored_result_is_not_run_again_and_the_rest_is_named(tmp_path, monkeypatch, capsys):
    dataset = planted_dataset(tmp_path / "data", "fractions", 10)
    monkeypatch.setattr(run, "dataset_of", lambda *_: dataset)
    stored = Records(tmp_path / "out")
    for printed in ("boku/smoke-0-knn: ", ""):
        with pytest.raises(SystemExit, match="False"):
            run.main(tmp_path, ["boku"], "knn", "smoke", stored.folder, tmp_path / "build")
        assert capsys.readouterr().out[:18] == printed

    (job,) = (one for one in plan.tables_of("dlac", "smoke")["baselines"] if "knn" in one.name)
    rmse = stored.get(job)["scores"]["rmse"]
    assert stored.headline([job]).value == pytest.approx(np.mean([*rmse.values()]), abs=1e-3)
    count, _, missing = tables.progress(stored, "smoke")
    assert count.startswith("1 of ") and "`dlac`: baselines (forest, vgg16-rf)" in missing


def store_errors(stored, seed, whole, colour):
    """Every photo of `dlac` and of its colour-only variant is off by these points."""
    stored.write_photos("boku", examples_of(np.full((8, 3), 1 / 3), range(8)))
    facts = dict.fromkeys(("share", "columns", "training_s", "cpu_s"), 0)
    facts |= {"preset": "cpu", "seed": seed, "scores": {}, "searches": {}, "by_fold": [1, 2]}
    jobs = plan.pair("dlac", plan.CLAIMS["dlac"][1], "cpu", seed)
    for job, error in zip(jobs, (whole, colour), strict=True):
        stored.write(job, facts | {"true": [0] * 8, "named": [0] * 8, "errors": [[error] * 3] * 8})
    (line,) = (one for one in claims.claim_lines(stored, "cpu") if "`dlac`" in one)
    return line


@pytest.mark.parametrize(("errors", "verdict"), [(3, "Reversed"), (7, "Held"), (5, "Not shown")])
def test_a_claim_is_judged_by_its_paired_interval(errors, verdict, tmp_path):
    line = store_errors(stored := Records(tmp_path), 0, 5, errors)
    assert f"{verdict}: all features beat colour alone ({errors - 5:+.1f})" in line
    assert "Not run: the network helps" in line
    assert f"features,colour,boku,cpu,0,{errors}," in sheets(stored)["dlac.csv"]


def test_one_unlucky_seed_does_not_decide_a_claim(tmp_path):
    assert "Reversed" in store_errors(stored := Records(tmp_path), 0, 6, 5)
    assert "Held: all features beat colour alone (+1.0)" in store_errors(stored, 1, 4, 7)
    assert "features,colour,boku,cpu,1,7," in sheets(stored)["dlac.csv"]
