import json
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client, LocalCluster

from soilbox.base.errors import InputError, PhotoError, SoilboxError
from soilbox.imaging.setups import Setup
from soilbox_training.base.parallel import workers
from soilbox_training.commands.ablate import ablate
from soilbox_training.commands.compare import compare
from soilbox_training.datasets.dataset import Dataset, Sample
from soilbox_training.datasets.load import load_dataset
from soilbox_training.datasets.simulated import simulate_dataset
from soilbox_training.published.baselines.encoders import Classifier, Features
from soilbox_training.published.baselines.table import Baseline
from soilbox_training.published.dlac import Dlac
from soilbox_training.published.experiments.entries import Entry, named_entries, study_entries
from soilbox_training.published.experiments.equal_shares import on_share, reachable_share
from soilbox_training.published.experiments.experiment import run_experiment
from soilbox_training.published.experiments.pairing import headline
from soilbox_training.published.experiments.paper_splits import SEVENTY_THIRTY, SPLITS
from soilbox_training.published.experiments.store import Result, Store
from soilbox_training.published.learning.coverage import share_seen
from tests.support.datasets import picture, save_photo
from tests.support.examples import examples_of
from tests.support.fitting import quick
from tests.support.planted import planted_dataset


@pytest.fixture(autouse=True)
def one_worker():
    with workers(1):
        yield


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / "fields"
    simulate_dataset(root, sites=6, samples=2, photos=1)
    return root


def entries(*names):
    return named_entries(names, "smoke", 0)


def calls_of(monkeypatch, owner, name, fail_at=None):
    """Counts the calls of a real function, and may interrupt one as Ctrl-C would."""
    real, calls = getattr(owner, name), []

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == fail_at:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(owner, name, counted)
    return calls


@pytest.mark.slow
def test_compare_writes_a_page_and_json_that_name_the_preset(soilbox, simulated, tmp_path):
    options = ["--system", "forest,knn", "--preset", "smoke", "--split", "paper", "--jobs", 1]
    done = soilbox("compare", simulated, *options, cwd=tmp_path)
    folder = tmp_path / "experiments" / "fields"
    summary = json.loads((folder / "compare-smoke.json").read_bytes())
    forest, knn = summary["tables"]["systems"]
    assert (summary["preset"], summary["held_out"], knn["reference"]) == ("smoke", "site", "forest")
    assert forest["headline"]["value"] == pytest.approx(
        np.mean([*forest["held_out"]["rmse"].values()])
    )
    gap = knn["headline"]["value"] - forest["headline"]["value"]
    assert knn["difference"]["value"] == pytest.approx(gap)
    assert knn["held_out"]["baseline_rmse"] == forest["held_out"]["baseline_rmse"]
    assert summary["share"] == forest["training"]["share"] == 0.25
    assert "coverage" not in knn["paper_splits"]["70/30 of photos"]
    for text in (done.stdout, (folder / "compare-smoke.html").read_text(encoding="utf-8")):
        assert "preset smoke" in text and "The soil is simulated" in text and "dlac paper" in text


@pytest.mark.slow
def test_ablate_sets_each_variant_beside_the_whole_system(simulated, tmp_path, monkeypatch):
    monkeypatch.setitem(Dlac.presets, "smoke", quick("dlac").plan)
    three = dict(list(Dlac.ablations["forest-alone"].items())[:3])
    monkeypatch.setitem(Dlac.ablations, "forest-alone", three)
    ablate(simulated, "dlac", ["forest-alone"], tmp_path, "smoke", jobs=1)
    summary = json.loads((tmp_path / "ablate-dlac-forest-alone-smoke.json").read_bytes())
    whole, *variants = summary["tables"]["forest-alone"]
    assert whole["name"] == "whole" and whole["options"]["embedding"]
    assert len({row["headline"]["value"] for row in variants}) == 3
    assert [row["training"]["columns"] for row in variants] == [2, 519, 33]
    assert whole["training"]["training_s"] > 0 and len(whole["by_fold"]) == 5
    page = (tmp_path / "ablate-dlac-forest-alone-smoke.html").read_text(encoding="utf-8")
    assert page.count("<figure>") == 2 + 4  # the scores, the curves, and each row's confusion
    assert max(path.stat().st_size for path in tmp_path.rglob("*.safetensors")) < 100


@pytest.mark.parametrize(
    ("size", "px_per_mm", "shares"),
    [((640, 1024), 4.6, [0.2, 0.2, 0.2, 0.2, 0.22]), ((512, 512), 10, [0.25] * 5)],
)
def test_every_system_is_shown_the_same_share_of_a_photo(size, px_per_mm, shares, tmp_path):
    save_photo(photo := tmp_path / "soil.png", np.zeros((*size, 3), np.uint8))
    setup = Setup(name="tray", px_per_mm=px_per_mm)
    examples = replace(examples_of(np.eye(2), "ab", names=("a", "b")), photos=(photo,), setup=setup)
    share = reachable_share(examples, 0.25)
    finescale, *others = (
        on_share(one.system, share) for one in named_entries(["systems"], "cpu", 0)
    )
    tilings = [one.prepare(examples, one.plan.tile_px, one.plan.max_tiles) for one in others]
    tilings.insert(0, finescale.fit_encoder(examples).preparation)
    seen = [one.max_tiles * one.tile_px**2 / np.prod(size) for one in tilings]
    assert seen == pytest.approx(shares, abs=0.005)
    assert [share_seen(one, photo, setup) for one in tilings] == pytest.approx(seen)


def test_a_photo_too_small_for_one_system_is_named_and_still_serves_another(tmp_path):
    save_photo(photo := tmp_path / "small.png", np.zeros((100, 100, 3), np.uint8))
    setup = Setup(name="tray", px_per_mm=10)
    examples = replace(examples_of(np.eye(2), "ab", names=("a", "b")), photos=(photo,), setup=setup)
    system = on_share(Dlac(), reachable_share(examples, 0.25))
    assert system.prepare(examples, 48, 8).max_tiles == 1
    with pytest.raises(PhotoError, match=r"small\.png: the photo is 100×100"):
        system.prepare(examples, 128, 8)


@pytest.mark.parametrize("name", ["atfem", "dlac", "gbodl", "dmodl"])
def test_every_study_starts_with_the_whole_system_and_has_no_two_variants_alike(name):
    (whole,) = entries(name)
    for study in study_entries(name, [], "smoke", 0).values():
        assert study[0].system == whole.system
        assert len({repr(entry.system) for entry in study}) == len(study) > 2


def test_results_and_encoders_are_reused_until_a_photo_changes(tmp_path, monkeypatch):
    dataset = planted_dataset(tmp_path / "data", "classes", 10)
    encoders = calls_of(monkeypatch, Features, "fit_encoder")
    heads = calls_of(monkeypatch, Baseline, "fit_head")

    def run(*names):
        heads.clear()
        run_experiment(Store(tmp_path / "out", dataset, 5, 0), {"systems": entries(*names)})
        return len(encoders), {call[0].method for call in heads}

    assert run("forest") == (1, {"forest"})
    assert run("knn", "forest") == (1, {"knn"})
    save_photo(dataset.samples[0].photos[0], picture("another"))
    assert run("knn") == (2, {"knn"})


def test_an_interrupted_experiment_resumes_with_the_same_figures(tmp_path, monkeypatch):
    dataset, (entry,) = planted_dataset(tmp_path / "data", "fractions", 10), entries("resnet-50")
    unbroken = Store(tmp_path / "unbroken", dataset, 5, 0).held_out(entry)
    fits = calls_of(monkeypatch, Classifier, "fit_encoder", fail_at=4)
    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path / "out", dataset, 5, 0).held_out(entry)
    resumed = Store(tmp_path / "out", dataset, 5, 0).held_out(entry)
    assert (resumed.metrics, resumed.errors) == (unbroken.metrics, unbroken.errors)
    assert len(fits) == 6


def test_a_papers_split_shows_what_leakage_adds(tmp_path):
    """Labels have nothing to do with the photos, and every photo has five copies."""
    random, samples = np.random.default_rng(1), []
    for group in range(16):
        pixels = picture(group) // 2 + random.integers(0, 128, 3, np.uint8)
        for copy in range(6):
            save_photo(path := tmp_path / f"{group}-{copy}.png", pixels)
            samples.append(Sample(path.name, (path,), str(group), label="abcd"[group % 4]))
    dataset = Dataset(tmp_path, "classes", "duplicate group", tuple(samples), None)
    store, (forest,) = Store(tmp_path / "out", dataset, 5, 0), entries("forest")

    honest, leaky = store.held_out(forest).metrics, store.on_split(forest, SEVENTY_THIRTY).metrics
    assert honest["accuracy"] < 0.5 and leaky["accuracy"] > 0.95
    per_class = [scores["ovr_accuracy"] for scores in honest["per_class"].values()]
    assert honest["ovr_accuracy"] == pytest.approx(np.mean(per_class))
    tested = [store.on_split(forest, split).metrics["photos"] for split in SPLITS["gbodl"]]
    assert tested == [96, 96] and leaky["photos"] == pytest.approx(0.3 * 96, abs=2)


def test_a_papers_split_fits_encoders_without_its_test_photos(tmp_path, monkeypatch):
    store = Store(tmp_path / "out", planted_dataset(tmp_path / "data", "classes", 20), 5, 0)
    fits = calls_of(monkeypatch, Classifier, "fit_encoder")
    tested = store.on_split(*entries("resnet-50"), *SPLITS["atfem"]).metrics["photos"]
    assert ([len(examples) for _, examples in fits], tested) == ([17], 3)


def test_pairing_finds_a_small_steady_gain_that_separate_intervals_hide():
    groups = np.repeat(np.arange(12), 4)
    examples = examples_of(np.full((48, 3), 1 / 3), groups)
    errors = np.random.default_rng(0).uniform(2, 20, (12, 3))[groups]
    worse = Result(metrics={}, true=[0] * 48, named=[0] * 48, errors=errors.tolist())
    better = worse.model_copy(update={"errors": (errors - 0.5).tolist()})
    assert headline([better], examples).high > headline([worse], examples).value
    gain = headline([better], examples, less=[worse])
    assert -0.5 <= gain.low < gain.high < -0.3
    assert headline([better, worse], examples, less=[worse]) == pytest.approx(np.divide(gain, 2))


def test_one_entry_that_cannot_train_does_not_lose_the_others(simulated, tmp_path, monkeypatch):
    def offline(*_):
        raise SoilboxError("no weights")

    monkeypatch.setattr(Classifier, "fit_encoder", offline)
    with pytest.raises(SoilboxError, match="resnet-50 was not scored: no weights"):
        compare(simulated, ["resnet-50", "knn"], out=tmp_path, preset="smoke", jobs=1)
    page = (tmp_path / "compare-smoke.html").read_text(encoding="utf-8")
    assert "resnet-50 was not scored" in page and "<td>knn</td>" in page


def test_bad_input_is_refused_before_any_work(simulated, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(InputError, match=r"no system or baseline 'frest'.* forest"):
        compare(simulated, ["dlac,frest"], out=out)
    with pytest.raises(InputError, match="choose from stages"):
        ablate(simulated, "dmodl", ["stage"], out)
    with pytest.raises(InputError, match="no parts to remove"):
        ablate(simulated, "finescale", out=out)
    few = planted_dataset(tmp_path / "data", "classes", 10)
    with pytest.raises(InputError, match="at least 5 sites"):
        Store(out, replace(few, samples=few.samples[:6]), 5, 0)
    assert not out.exists()


@pytest.mark.slow
def test_two_dask_workers_give_the_same_figures_as_one_process(simulated, tmp_path):
    """Folds go to the workers, and DMO's candidates from there to the workers again."""

    def figures(folder, **where):
        store = Store(tmp_path / folder, load_dataset(simulated), 5, 0, share=0.02)
        with workers(**where):
            result = store.held_out(Entry("dmodl", quick("dmodl")))
        return result.metrics, result.errors, result.training["searches"]

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        spread = figures("spread", cluster=cluster.scheduler_address)
        with Client(cluster) as client:
            done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 0
    assert spread == figures("alone", jobs=1)
