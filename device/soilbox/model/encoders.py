"""The encoders that ship in the package. They have learned from no soil, so one serves everyone.

Vectors are stored under an encoder's name. Whatever changes a vector, here or in the preparation,
therefore needs a new name.
"""

from typing import Literal

from soilbox.imaging.setups import Setup
from soilbox.model.bundle import SHIPPED
from soilbox.model.preparation import Preparation
from soilbox.soil.reading import Runtime

EncoderName = Literal["grey-1", "colour-1"]
"""`grey-1` sees fine detail, without light or colour. `colour-1` sees a tile as it was taken."""
FOLDER = SHIPPED / "encoders"
TILE_PX = 256
MAX_TILES = 8
MOST_COPIES: dict[EncoderName, int] = {"grey-1": MAX_TILES, "colour-1": 1}
"""That a box may hold, one for each thread. A copy of `colour-1` takes 40 MB."""


def encoder_for(setup: Setup | None) -> EncoderName:
    """The encoder for fractions. Fine detail means nothing without a scale."""
    return "grey-1" if setup and setup.px_per_mm else "colour-1"


def read_encoder(name: EncoderName, runtime: Runtime) -> bytes:
    """The graph. Its weights are int8 and its sums float, so every runtime gives one vector."""
    return (FOLDER / f"{name}.{runtime}").read_bytes()


def preparation_for(name: EncoderName, setup: Setup | None) -> Preparation:
    """Tiles at the photos' own scale or, where that is unknown, the whole photo as one."""
    return Preparation(
        px_per_mm=setup.px_per_mm if setup else None,
        tile_px=TILE_PX,
        max_tiles=MAX_TILES,
        turned=True,
        filters=(),
        features=(),
        pooling="levelled_patches" if name == "grey-1" else "patches",
    )
