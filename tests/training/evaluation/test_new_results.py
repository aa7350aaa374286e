from dataclasses import replace
from functools import partial

import pytest

from soilbox.base.errors import InputError
from soilbox.imaging.photos import read_photo
from soilbox.imaging.setups import Setup
from soilbox.model.analysis import analyse
from soilbox.model.model import load_model
from soilbox.model.trained_on import DIGITS, read_trained_on
from soilbox_training.base.parallel import map_photos
from soilbox_training.datasets.dataset import Sample
from soilbox_training.datasets.load import load_dataset
from soilbox_training.datasets.simulated import simulate_dataset
from soilbox_training.evaluation.new_results import evaluate_model, read_with_shares
from soilbox_training.evaluation.seen import new_samples
from soilbox_training.reports.verdict import accuracy_in_words, headline_table


@pytest.fixture(scope="module")
def model():
    return load_model("simulator", "onnx")


@pytest.fixture(scope="module")
def one_site(tmp_path_factory):
    root = tmp_path_factory.mktemp("later")
    simulate_dataset(root, sites=1, samples=4, photos=1)
    return load_dataset(root)


@pytest.fixture(scope="module")
def scored(model, one_site):
    return evaluate_model(model, one_site)


def test_each_box_is_scored_on_its_own_samples(model, one_site):
    first, *others = one_site.samples
    samples = (replace(first, box="barn"), *(replace(one, box="shed") for one in others))
    metrics = evaluate_model(model, replace(one_site, samples=samples))
    barn, shed = metrics["boxes"]["barn"], metrics["boxes"]["shed"]
    assert (barn["samples"], shed["samples"]) == (1, 3)
    mean = (barn["mae"]["sand"] + 3 * shed["mae"]["sand"]) / 4
    assert metrics["mae"]["sand"] == pytest.approx(mean)


def test_one_site_gets_no_bracket_and_does_not_condemn_the_model(scored):
    assert "[" not in "".join(cell for row in headline_table(scored) for cell in row)
    assert "too few to tell" in accuracy_in_words(scored)[0]


def test_threads_give_each_photo_the_reading_and_shares_of_the_plain_model(model, one_site):
    photos = [sample.photos[0] for sample in one_site.samples] * 3
    found = map_photos(partial(read_with_shares, model), photos, "Analysing")
    for pixels, (reading, shares) in zip(map(read_photo, photos), found, strict=True):
        assert reading == analyse(pixels, model)
        assert shares.tolist() == model.predict(pixels)[:3].tolist()


def test_a_resized_copy_of_a_training_photo_is_not_new(model):
    seen = read_trained_on(model.bundle)
    old, copy, new = (Sample(name, (), group, label="peat") for name, group in ("aa", "ba", "cc"))
    digests = [seen.photos[:1], ["1" * DIGITS], ["2" * DIGITS]]
    assert new_samples(seen, [old, copy, new], digests) == [new]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"samples": ()}, "no usable results"),
        ({"setup": Setup(name="tray", px_per_mm=5)}, "names the setup tray at 5 px/mm"),
        ({"setup": None}, "names no setup"),
    ],
)
def test_a_dataset_that_cannot_test_the_model_is_refused(model, one_site, change, reason):
    with pytest.raises(InputError, match=reason):
        evaluate_model(model, replace(one_site, **change))


@pytest.mark.parametrize(
    ("interval", "beats_guessing", "words"),
    [
        ((0.7, 0.9), True, "does better than"),
        ((0.3, 0.8), True, "cannot yet be told from"),
        ((0.7, 0.9), False, "is no evidence that it matches"),
        ((0.3, 0.8), False, "is no evidence that it matches"),
        ((0.1, 0.5), False, "does worse than"),
    ],
)
def test_only_a_model_that_beats_guessing_is_likened_to_a_hand(
    scored, interval, beats_guessing, words
):
    changed = {"groups": 10, "accuracy_interval": interval, "better_than_guess": beats_guessing}
    assert f"That {words} texturing by hand" in " ".join(accuracy_in_words(scored | changed))
