import json

import cv2
import numpy as np
import pytest
from PIL import Image

from soilbox.hardware.rig import open_rig
from soilbox.hardware.settings import HardwareSettings
from soilbox.hardware.simulator.soils import simulated_soil
from soilbox.imaging.photos import find_photos, read_photo
from soilbox.model.analysis import analyse
from soilbox.model.bundle import CARD, SHIPPED
from soilbox.model.model import load_model


@pytest.fixture(scope="module")
def soils(tmp_path_factory):
    with open_rig("simulator", HardwareSettings(), tmp_path_factory.mktemp("state")) as rig:
        return {f"plot {n}": rig.capture("A", f"plot {n}").pixels for n in range(40)}


@pytest.fixture
def photo(soils, tmp_path):
    Image.fromarray(soils["plot 0"]).save(tmp_path / "soil.png")
    return tmp_path / "soil.png"


@pytest.mark.parametrize("runtime", ["onnx", "tflite"])
@pytest.mark.slow
def test_the_simulator_bundle_reads_soils_from_new_sites(soils, runtime):
    model = load_model("simulator", runtime)
    readings = {site: analyse(pixels, model) for site, pixels in soils.items()}
    held = [
        one.sand_low <= simulated_soil(0, site, "A").fractions[0] <= one.sand_high
        for site, one in readings.items()
        if one.status == "ok"
    ]
    assert sum(held) >= 30


def test_a_refusal_has_a_reason_and_no_figures(soils):
    model, soil = load_model("simulator"), soils["plot 0"]
    noise = np.random.default_rng(0).integers(30, 220, soil.shape, np.uint8)
    refusals = [
        ("retake", analyse(soil // 20, model)),
        ("retake", analyse(cv2.GaussianBlur(soil, (0, 0), 4), model)),
        ("retake", analyse(soil[:200, :200], model)),
        ("unfamiliar", analyse(noise, model)),
        ("no_model", analyse(soil, None)),
    ]
    for status, reading in refusals:
        assert reading.status == status
        assert reading.flat().keys() - {"model", "model_sha256", "runtime"} == {
            "status",
            "reason_code",
            "reason",
        }


@pytest.mark.parametrize("name", ["textures-7", "types-5"])
@pytest.mark.slow
def test_the_boku_bundle_gives_web_photos_no_figures(photo_sets, name):
    model = load_model("boku")
    photos = [photo for folder in (photo_sets / name).iterdir() for photo in find_photos(folder)]
    assert np.mean([analyse(read_photo(one), model).status != "ok" for one in photos]) >= 0.95


def test_the_shipped_bundles_are_small_and_say_what_they_are():
    assert all(path.stat().st_size < 2_000_000 for path in SHIPPED.glob("*.soilmodel"))
    assert b"The soil is simulated" in load_model("simulator").bundle.read(CARD)
    card = load_model("boku").bundle.read(CARD).decode()
    assert "18 samples from 10 fields can support very little" in card
    assert "not clearly better than guessing" in card and "gravel" in card
    assert "CC BY 4.0" in card


def test_an_unreadable_photo_is_one_line_and_the_others_go_on(soilbox, photo, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a photo")
    done = soilbox(
        "analyze", tmp_path / "notes.jpg", photo, "--model", "simulator", "--json", code=1
    )
    bad, good = map(json.loads, done.stdout.splitlines())
    assert (bad["status"], good["status"], good["file"]) == ("error", "ok", str(photo))
    (line,) = done.stderr.splitlines()
    assert "notes.jpg" in line


def test_a_missing_or_false_model_is_one_line(soilbox, photo):
    (line,) = soilbox("analyze", photo, "--model", "north.soilmodel", code=1).stderr.splitlines()
    assert "no model north.soilmodel" in line
    (line,) = soilbox("analyze", photo, "--model", photo, code=1).stderr.splitlines()
    assert "not a model, but another kind of file" in line
