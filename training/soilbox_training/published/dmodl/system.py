"""DMODL-SC's options, presets and stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from pydantic import Field, PositiveFloat, PositiveInt
from torch import nn

from soilbox.base.schema import Schema
from soilbox.imaging.steps import Step
from soilbox.model.preparation import Floats
from soilbox_training.datasets.examples import Examples
from soilbox_training.optimisers import METHODS
from soilbox_training.published.dmodl.autoencoder import SPACE, UNTUNED, stacked_autoencoder
from soilbox_training.published.dmodl.capsules import DIMENSIONS, CapsNet, LengthShares, margin_loss
from soilbox_training.published.learning.dense import HeadRecipe, vector_batch
from soilbox_training.published.learning.loop import Schedule, best_device, outputs, train_on_all
from soilbox_training.published.learning.memory import shared_fit
from soilbox_training.published.learning.networks import Head
from soilbox_training.published.learning.tiles import Tiles, both_parts, photo_vectors
from soilbox_training.published.learning.tuning import Budget, Choice, Tuner
from soilbox_training.published.learning.validation import Split
from soilbox_training.published.system import Ablations, Published
from soilbox_training.systems.system import Curves, Encoder, Preset, Settings


class Plan(Schema):
    tile_px: int = Field(default=64, ge=25)
    max_tiles: PositiveInt = 32
    filters: PositiveInt = 256
    capsule_maps: PositiveInt = 32
    epochs: PositiveInt = 50
    patience: PositiveInt = 15
    rate: PositiveFloat = 1e-3
    batch: PositiveInt = 32
    tiles_per_epoch: PositiveInt | None = None
    pretraining_epochs: PositiveInt = 30
    head_epochs: PositiveInt = 100
    search: Budget = Budget(agents=10, evaluations=310)


PRESETS: dict[Preset, Plan] = {
    "paper": Plan(),
    "cpu": Plan(
        filters=32,
        capsule_maps=8,
        epochs=20,
        patience=8,
        batch=16,
        tiles_per_epoch=256,
        pretraining_epochs=6,
        head_epochs=40,
        search=Budget(agents=4, evaluations=44),
    ),
    "smoke": Plan(
        tile_px=32,
        max_tiles=25,
        filters=16,
        capsule_maps=4,
        epochs=20,
        patience=20,
        rate=3e-3,
        batch=16,
        tiles_per_epoch=320,
        pretraining_epochs=5,
        head_epochs=60,
        search=Budget(agents=5, evaluations=6),
    ),
}
OLD_FILTERS = 64
"""Of `cpu` in runs of formats 1 and 2, which did not record them."""


@dataclass(frozen=True)
class Dmodl(Published[Plan]):
    name: ClassVar[str] = "dmodl"
    presets = PRESETS
    ablations: ClassVar[Ablations] = {
        "stages": {
            "whole": {},
            "no bilateral filter": {"bilateral": False},
            "no autoencoder": {"autoencoder": False},
            "no DMO": {"tuner": None},
            "random search for DMO": {"tuner": "random"},
        },
    }

    bilateral: bool = True
    autoencoder: bool = True
    """Without it, the answer comes from the capsules' lengths."""
    tuner: str | None = "dmo"
    """None takes the middle of each range."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("tuner", [] if self.tuner is None else [self.tuner], list(METHODS))

    def fit_encoder(self, examples: Examples) -> Encoder:
        plan, split = self.plan, Split.of(examples, self.seed)
        filters = [Step(name="bilateral")] if self.bilateral else []
        preparation = self.prepare(examples, plan.tile_px, plan.max_tiles, filters)
        network, trial_vectors, curves = _fit_capsules(
            plan, both_parts(split, preparation), self.seed
        )
        settings: Settings = {
            "groups": [[f"{name} capsule", DIMENSIONS] for name in examples.names],
            "shares": len(examples.names),
            "filters": plan.filters,
            "autoencoder": UNTUNED,
        }
        if not self.autoencoder:
            return Encoder(preparation, network, settings, curves)

        rows = vector_batch(trial_vectors, examples)
        if self.tuner is not None:
            settings["autoencoder"], search = Tuner(self.tuner, plan.search, self.seed).choose(
                SPACE, lambda choice: self._autoencoder(choice).error(rows, split)
            )
            settings["searches"] = {"autoencoder": search}
        head = self._autoencoder(settings["autoencoder"])
        settings["head_epochs"], head_curves = head.stop(rows, split)
        return Encoder(preparation, network, settings, curves | head_curves)

    def build_network(self, settings: Settings) -> nn.Module:
        plan = self.plan
        if "filters" not in settings and self.preset == "cpu":
            plan = plan.model_copy(update={"filters": self.overrides.get("filters", OLD_FILTERS)})
        return _network(plan, settings["shares"])

    def fit_head(self, vectors: Floats, examples: Examples, settings: Settings) -> Head:
        if not self.autoencoder:
            return Head(LengthShares().eval())
        head = self._autoencoder(settings["autoencoder"])
        return head.fit(vector_batch(vectors, examples), examples, settings.get("head_epochs"))

    def cam_layers(self, network: CapsNet) -> dict[str, nn.Module]:
        return {"CapsNet": network.convolution}

    def _autoencoder(self, choice: Choice) -> HeadRecipe:
        plan = self.plan
        return stacked_autoencoder(choice, plan.pretraining_epochs, plan.head_epochs, self.seed)


def _network(plan: Plan, shares: int) -> CapsNet:
    return CapsNet(plan.tile_px, plan.filters, plan.capsule_maps, shares)


@shared_fit
def _fit_capsules(plan: Plan, tiles: Sequence[Tiles], seed: int) -> tuple[CapsNet, Floats, Curves]:
    """The network, then each photo's vector under its trial, and the trial's curves."""
    parts = [part.batch() for part in tiles]
    schedule = Schedule(plan.epochs, plan.rate, plan.batch, plan.patience, plan.tiles_per_epoch)
    trained = train_on_all(
        lambda rows: _network(plan, rows.targets.shape[1]), margin_loss, parts, schedule, seed
    )
    capsules = [outputs(trained.trial, part, best_device()) for part in parts]
    return trained.network, photo_vectors(tiles, capsules), trained.curves
