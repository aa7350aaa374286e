"""What a shipped encoder makes of a photo. A box keeps it, so that a new model reads few photos."""

from functools import partial
from typing import NamedTuple

from soilbox.base.errors import PhotoError
from soilbox.base.threads import THREADS, in_threads
from soilbox.imaging.photos import Pixels
from soilbox.imaging.quality import find_flaw, is_unevenly_lit
from soilbox.imaging.setups import Setup
from soilbox.imaging.sizes import Size
from soilbox.model.encoders import (
    MOST_COPIES,
    EncoderName,
    encoder_for,
    preparation_for,
    read_encoder,
)
from soilbox.model.preparation import Floats, Graph, encode_tiles, prepare_tiles
from soilbox.model.runtimes import SharedGraph, load_graph
from soilbox.soil.reading import Runtime


class View(NamedTuple):
    encoder: EncoderName
    size: Size
    vector: Floats


class Viewer:
    """Encodes photos. Each tile stays on one thread, so any number of cores gives one vector."""

    def __init__(self, runtime: Runtime, on_every_core: bool = False) -> None:
        self._runtime = runtime
        self._threads = THREADS if on_every_core else 1
        self._graphs: dict[EncoderName, Graph] = {}

    def view(self, pixels: Pixels, setup: Setup) -> View | None:
        """The photo's view, or None if any model would ask for a retake. One caller at a time."""
        if find_flaw(pixels) or is_unevenly_lit(pixels):
            return None
        name = encoder_for(setup)
        preparation = preparation_for(name, setup)
        try:
            tiles = list(prepare_tiles(pixels, preparation, setup))
        except PhotoError:
            return None
        if name not in self._graphs:
            self._graphs[name] = SharedGraph(partial(_load, name, self._runtime))
        each = partial(in_threads, threads=min(self._threads, MOST_COPIES[name]))
        vector = encode_tiles(tiles, preparation, self._graphs[name], each)
        return View(name, Size.of(pixels), vector)


def _load(name: EncoderName, runtime: Runtime) -> Graph:
    return load_graph(runtime, read_encoder(name, runtime))
