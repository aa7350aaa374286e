import hashlib
import json
import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from pydantic import TypeAdapter

from soilbox.base.errors import InputError
from soilbox.model.preparation import encoder_input
from soilbox_training.published.gbodl import efficientnet
from soilbox_training.published.learning import loop
from soilbox_training.published.learning.memory import forget
from soilbox_training.published.learning.networks import torch_graph
from soilbox_training.systems.encoding import encode_photos, read_tiles
from soilbox_training.systems.registry import make_system, system_class
from soilbox_training.systems.system import ACCURACY
from tests.support.fitting import fit, quick

pytestmark = pytest.mark.slow

NAMES = ["atfem", "dlac", "gbodl", "dmodl"]
TRAINING, HELD_OUT = np.arange(84), np.arange(84, 120)


def first_tile(fitted):
    examples = fitted.examples
    tiles = read_tiles(examples.photos[0], fitted.encoder.preparation, examples.setup)
    return torch.from_numpy(encoder_input(tiles[0]))


@pytest.fixture(scope="module", params=NAMES)
def fitted(request, simulated):
    return fit(make_system(request.param, preset="smoke"), simulated["fractions"], TRAINING)


def test_fractions_clearly_beat_guessing_on_unseen_simulated_sites(fitted):
    targets = fitted.examples.targets
    shares = fitted.head.predict(fitted.vectors[HELD_OUT])
    assert shares.sum(axis=1) == pytest.approx(1, abs=1e-5)
    error, guessing = (
        np.sqrt(((found - targets[HELD_OUT]) ** 2).mean())
        for found in (shares, targets[TRAINING].mean(axis=0))
    )
    assert error < 0.8 * guessing


@pytest.mark.parametrize("name", NAMES)
def test_classes_clearly_beat_guessing_on_unseen_simulated_sites(name, simulated):
    fitted = fit(make_system(name, preset="smoke"), simulated["classes"], TRAINING)
    labels = fitted.examples.targets[HELD_OUT].argmax(axis=1)
    accuracy = (fitted.head.predict(fitted.vectors[HELD_OUT]).argmax(axis=1) == labels).mean()
    assert accuracy > np.bincount(labels).max() / len(labels) + 0.15
    stages = [lines for stage, lines in fitted.encoder.curves.items() if stage.endswith(ACCURACY)]
    assert max(stages[-1]["training"]) > 0.5 and len(stages[-1]["validation"]) > 0


def test_the_encoder_is_rebuilt_from_plain_settings_and_weights(fitted):
    encoder, examples = fitted.encoder, fitted.examples
    settings = json.loads(json.dumps(encoder.settings, allow_nan=False))
    network = fitted.system.build_network(settings).eval()
    network.load_state_dict(encoder.network.state_dict())
    found = encode_photos(
        examples.photos[:2], encoder.preparation, examples.setup, torch_graph(network)
    )
    assert found == pytest.approx(fitted.vectors[:2], rel=1e-3, abs=1e-4)

    head = fitted.system.fit_head(fitted.vectors[TRAINING], examples.take(TRAINING), settings)
    assert np.array_equal(head.predict(fitted.vectors), fitted.head.predict(fitted.vectors))


def test_encoder_and_head_pass_torch_export(fitted):
    tile, vectors = first_tile(fitted), torch.from_numpy(fitted.vectors)
    for network, example, other in (
        (fitted.encoder.network, tile, tile.flip(3) * 0.9),
        (fitted.head.network, vectors[:1], vectors[-1:]),
    ):
        program = torch.export.export(network, (example,))
        assert torch.allclose(program.module()(other), network(other), atol=1e-5)


def test_the_encoder_has_training_and_validation_curves(fitted):
    curves, *_ = fitted.encoder.curves.values()
    assert len(curves["training"]) == len(curves["validation"]) > 0


def test_columns_are_named_and_grouped(fitted):
    width = fitted.vectors.shape[1]
    assert len(set(fitted.system.column_names(fitted.encoder))) == width
    groups = fitted.system.column_groups(fitted.encoder.settings)
    assert [column for group in groups.values() for column in group] == list(range(width))


def test_gradient_reaches_every_layer_named_for_grad_cam(fitted):
    network, maps = fitted.encoder.network, []
    layers = fitted.system.cam_layers(network).values()
    hooks = [each.register_forward_hook(lambda _, __, out: maps.append(out)) for each in layers]
    vector = network(first_tile(fitted))
    for hook in hooks:
        hook.remove()
    gradients = torch.autograd.grad(vector.square().sum(), maps)
    assert len(gradients) == len(layers) > 0
    assert all(each.dim() == 4 and each.any() for each in gradients)


@pytest.mark.parametrize("name", NAMES)
def test_a_fit_repeats_exactly_from_its_seed(name, few):
    def vectors(system):
        forget()
        return fit(system, few, np.arange(len(few))).vectors

    system = quick(name)
    copies = [system, replace(system, seed=1), pickle.loads(pickle.dumps(system))]
    first, other, again = map(vectors, copies)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", NAMES)
def test_every_ablation_is_a_distinct_system_that_survives_json(name):
    kind = system_class(name)
    for variants in kind.ablations.values():
        systems = [kind(**options) for options in variants.values()]
        assert len(set(systems)) == len(systems) > 1
        for system in systems:
            stored = json.loads(json.dumps(asdict(system)))
            assert TypeAdapter(kind).validate_python(stored) == system


@pytest.mark.parametrize(
    ("name", "overrides"), [("atfem", {"frozen": False}), ("gbodl", {"tunable_stages": 3})]
)
def test_the_paper_presets_deeper_training_runs(name, overrides, few):
    fitted = fit(quick(name, **overrides), few, np.arange(len(few)))
    assert fitted.head.predict(fitted.vectors).sum(axis=1) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_the_encoder_learns_from_the_sites_that_validated_its_trial(name, few, monkeypatch):
    real, learned = loop.train, []

    def noting(network, losses, training, *others):
        if training.inputs[-1].dim() == 4:  # tiles or maps, and not a head's vectors
            learned.append(len(training.targets.unique(dim=0)))
        return real(network, losses, training, *others)

    forget()
    monkeypatch.setattr(loop, "train", noting)
    monkeypatch.setattr(efficientnet, "train", noting)
    quick(name).fit_encoder(few)
    assert learned[0] < learned[-1] == len(few)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("atfem", {"branches": ()}, "at least one branch"),
        ("atfem", {"features": ("color",)}, "no feature group 'color'; choose from hog"),
        ("dlac", {"features": (), "embedding": False}, "at least one feature group"),
        ("gbodl", {"head_tuner": "whale"}, "no tuner 'whale'"),
        ("dmodl", {"overrides": {"epoch": 3}}, "unknown key epoch"),
        ("dmodl", {"preset": "gpu"}, "no preset 'gpu'; choose from paper, cpu, smoke"),
        ("dlac", {"overrides": {"max_tiles": 0}}, "overrides of dlac: max_tiles"),
        ("dlac", {"overrides": {"patch_px": 96}}, "a multiple of its patch_px"),
        ("gbodl", {"epochs": 0}, "at least one epoch"),
        ("atfem", {"phi": "top", "phi_share": 8}, "phi_share and fitness_weight run from 0 to 1"),
    ],
)
def test_a_bad_option_is_named(name, options, message):
    with pytest.raises(InputError, match=message):
        make_system(name, **options)


@pytest.mark.parametrize(
    ("name", "preset", "written"),
    [
        ("atfem", "cpu", "46365556a83a"),
        ("atfem", "paper", "b114b0557087"),
        ("dlac", "cpu", "2068c0d507a0"),
        ("dlac", "paper", "3625147b1ac4"),
        ("gbodl", "cpu", "04f13ead7af7"),
        ("gbodl", "paper", "2419ca633197"),
        ("dmodl", "cpu", "428575367b08"),
        ("dmodl", "paper", "c485046a5935"),
    ],
)
def test_the_weights_of_a_released_run_still_fit_its_network(name, preset, written):
    """`written` is the digest that 0.2.0's own code gives. Its runs recorded no sizes."""
    with torch.device("meta"):
        weights = make_system(name, preset=preset).build_network({"shares": 3}).state_dict()
    shapes = sorted((key, tuple(values.shape)) for key, values in weights.items())
    assert hashlib.sha256(repr(shapes).encode()).hexdigest()[:12] == written
