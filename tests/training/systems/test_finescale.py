import numpy as np
import pytest
import torch

from soilbox_training.systems.familiarity import Familiarity
from soilbox_training.systems.finescale import Finescale
from soilbox_training.systems.finescale.design import COLOURS, Design
from soilbox_training.systems.finescale.ridge import RidgeHead
from tests.support.examples import PLAIN_RIDGE, examples_of, soils

TWO_VIEWS = PLAIN_RIDGE | {"stretches": [0, 3]}


def encoded(settings, *tiles):
    torch.manual_seed(0)
    with torch.no_grad():
        return Finescale().build_network(settings).eval()(torch.cat(tiles)).numpy()


def laid_out(light, *views):
    """Vectors with these views, each half means and half spreads, after a light and a flat hue."""
    colours = np.c_[light, np.ones((len(light), COLOURS - 1))]
    means, spreads = zip(*(np.split(view, 2, axis=1) for view in views), strict=True)
    return np.hstack([colours, *means, 0 * colours, *spreads]).astype(np.float32)


def test_a_dimmer_light_changes_no_column_that_a_head_may_read():
    tile = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    bright, dim = encoded(TWO_VIEWS, tile, 0.6 * tile)
    assert dim[0] == pytest.approx(0.6 * bright[0])
    grey, stretched = Design(**TWO_VIEWS).choices(len(bright))
    assert dim[grey] == pytest.approx(bright[grey], rel=1e-3, abs=1e-5)
    assert dim[stretched] == pytest.approx(bright[stretched], rel=1e-3, abs=1e-5)
    assert bright[stretched] != pytest.approx(bright[grey], rel=0.01)


def test_the_stretch_leaves_a_tile_of_one_hue_alone_and_black_stays_finite():
    shades = torch.rand(1, 1, 64, 64, generator=torch.Generator().manual_seed(0))
    brown = shades * torch.tensor([0.8, 0.6, 0.4]).reshape(1, 3, 1, 1)
    coated, black = encoded(TWO_VIEWS, brown, 0 * brown)
    grey, stretched = Design(**TWO_VIEWS).choices(len(coated))
    assert coated[stretched] == pytest.approx(coated[grey], rel=1e-3, abs=1e-5)
    assert np.isfinite(black).all()


@pytest.mark.parametrize("telling", [0, 1])
def test_the_head_reads_only_the_view_that_predicts_and_never_the_light(telling):
    useful, examples = soils(12, 3)
    views = [soils(12, 3, seed=5, signal=0)[0]]
    views.insert(telling, useful)
    sand = examples.targets[:, 0]
    head = Finescale().fit_head(laid_out(sand, *views), examples, TWO_VIEWS)
    found = head.predict(laid_out(sand, *views))
    assert np.abs(found - examples.targets).mean() < 0.05

    views[1 - telling] = views[1 - telling] + 7
    assert head.predict(laid_out(sand[::-1], *views)) == pytest.approx(found)


def test_the_head_is_blind_to_the_wobbles_of_its_own_training_photos_and_to_no_others():
    view, examples = soils(12, 3)
    vectors = laid_out(np.ones(len(view)), view, view)
    wobble = (vectors[0] - vectors[-1]) / 10

    def moved(photo):
        settings = TWO_VIEWS | {"wobbles": {photo: [wobble.tolist()]}}
        head = Finescale().fit_head(vectors, examples, settings)
        return np.abs(head.predict(vectors + wobble) - head.predict(vectors)).max()

    assert moved(examples.photos[0].name) < 1e-5 < 1e-2 < moved("held-out.png")


def test_an_odd_light_is_unfamiliar_among_hundreds_of_ordinary_columns():
    random = np.random.default_rng(0)
    light, view = random.normal(0.5, 0.03, 200), random.normal(1, 0.1, (200, 256))
    check = Finescale().fit_familiarity(laid_out(light, view, view)[:150], TWO_VIEWS)
    usual, dark = (
        check(torch.from_numpy(laid_out(level, view, view)[150:])) for level in (light, light / 2)
    )
    assert dark.min() > usual.max()


def test_a_class_between_two_others_is_named():
    labels = np.repeat(range(3), 30)
    examples = examples_of(np.eye(3)[labels], range(90), names=("fine", "middling", "coarse"))
    vectors = np.random.default_rng(0).normal(labels[:, None], 0.2, (90, 2)).astype(np.float32)

    def recall(nearest_class):
        head = RidgeHead(vectors, examples, Design(**PLAIN_RIDGE, nearest_class=nearest_class))
        return (head(torch.from_numpy(vectors[30:60])).argmax(dim=1) == 1).float().mean()

    assert recall(nearest_class=False) < 0.6 < 0.95 < recall(nearest_class=True)


def test_a_class_with_no_training_photo_is_never_named():
    labels = np.repeat(range(2), 10)
    examples = examples_of(np.eye(3)[labels], range(20), names=("fine", "coarse", "rare"))
    vectors = np.random.default_rng(0).normal(labels[:, None], 0.2, (20, 2)).astype(np.float32)
    head = RidgeHead(vectors, examples, Design(**PLAIN_RIDGE, nearest_class=True))
    assert head(torch.full((1, 2), 0.5))[0, 2] < 1e-6


def test_the_settings_of_a_format_1_run_keep_their_network_and_familiarity():
    tile = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    network = Finescale().build_network(PLAIN_RIDGE).eval()
    (layer1,) = network.backbone(network.normalise(tile))
    pooled = torch.cat([layer1, layer1**2], dim=1).mean(dim=(2, 3))
    assert torch.allclose(network(tile), pooled, rtol=1e-5)

    vectors = torch.from_numpy(soils(6, 3)[0])
    check = Finescale().fit_familiarity(vectors.numpy(), PLAIN_RIDGE)
    assert torch.equal(check(vectors), Familiarity(vectors.numpy())(vectors))


def test_rounding_in_the_hue_of_greyscale_photos_is_no_distance():
    random = np.random.default_rng(0)
    view = random.normal(1, 0.1, (40, 256))
    vectors = laid_out(random.normal(0.5, 0.03, 40), view, view)
    vectors[::5, 1:COLOURS] = np.nextafter(np.float32(1), 2)
    check = Finescale().fit_familiarity(vectors, TWO_VIEWS)
    rounded = vectors.copy()
    rounded[:, 1:COLOURS] -= 1e-6
    usual, moved = (check(torch.from_numpy(one)).numpy() for one in (vectors, rounded))
    assert moved == pytest.approx(usual, rel=0.01)
