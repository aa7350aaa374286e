"""A bundle loaded into a runtime."""

import io
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from soilbox.base.errors import ModelError
from soilbox.imaging.photos import Pixels, read_photo
from soilbox.model.array_head import ArrayHead
from soilbox.model.bundle import Bundle, find_bundle
from soilbox.model.encoders import encoder_for, preparation_for, read_encoder
from soilbox.model.manifest import ARRAYS
from soilbox.model.preparation import Floats, Graph, encode_tiles, prepare_tiles
from soilbox.model.runtimes import SharedGraph, load_graph
from soilbox.soil.reading import Runtime

SHARE_TOLERANCE = 0.02
DISTANCE_TOLERANCE = 0.1
"""Processors round int8 arithmetic differently; a broken runtime misses by far more."""
LEAST_DISTANCE = 0.01


class Model:
    """Runs a bundle, for any number of threads. Without a `runtime`, in the first that it lists."""

    def __init__(self, bundle: Bundle, runtime: Runtime | None = None) -> None:
        self.bundle = bundle
        self.manifest = bundle.manifest
        self.runtime = runtime or next(iter(self.manifest.runtimes))
        if self.runtime not in self.manifest.runtimes:
            raise ModelError(f"{bundle.path}: has no {self.runtime} graph")
        self.graphs = self.manifest.runtimes[self.runtime]
        setup = self.manifest.setup
        name = encoder_for(setup)
        is_shipped = self.manifest.preparation == preparation_for(name, setup) and (
            bundle.read(self.graphs.encoder) == read_encoder(name, self.runtime)
        )
        self.encoder_name = name if is_shipped else None
        """If it is set, `judge` takes the vector of a stored view by that encoder."""
        self._encoder = SharedGraph(partial(_load_part, bundle, self.runtime, self.graphs.encoder))
        self._head = SharedGraph(partial(_load_part, bundle, self.runtime, self.graphs.head))

    def predict(self, pixels: Pixels) -> Floats:
        """The shares of each fraction or class, then the distances from the training photos."""
        return self.run(prepare_tiles(pixels, self.manifest.preparation, self.manifest.setup))

    def run(self, tiles: Iterable[Pixels]) -> Floats:
        """The head's raw output for prepared tiles."""
        return self.judge(encode_tiles(tiles, self.manifest.preparation, self._encoder))

    def judge(self, vector: Floats) -> Floats:
        return self._head(vector[None])[0]

    def agrees(self, found: Floats, expected: Floats) -> bool:
        """Whether two outputs differ by no more than processors do."""
        (shares, distances), wanted = self.graphs.split(found), self.graphs.split(expected)
        return bool(
            found.shape == expected.shape
            and np.allclose(shares, wanted[0], rtol=0, atol=SHARE_TOLERANCE)
            and np.allclose(distances, wanted[1], rtol=DISTANCE_TOLERANCE, atol=LEAST_DISTANCE)
        )

    def check_examples(self) -> None:
        """Raise unless the bundle's example tiles give their expected outputs here."""
        for name, values in self.graphs.expected.items():
            found = self.run([read_photo(io.BytesIO(self.bundle.read(name)))])
            if not self.agrees(found, np.array(values)):
                raise ModelError(
                    f"{self.bundle.path}: the {self.runtime} graph gives wrong outputs for {name}"
                )


def _load_part(bundle: Bundle, runtime: Runtime, name: str) -> Graph:
    return load_member(runtime, name, bundle.read(name))


def load_member(runtime: Runtime, name: str, content: bytes) -> Graph:
    """The encoder or head in a bundle's member of this name."""
    return ArrayHead.from_bytes(content) if name == ARRAYS else load_graph(runtime, content)


def load_model(model: str | Path, runtime: Runtime | None = None) -> Model:
    """Load a bundle file or a shipped bundle, and prove it on its own examples."""
    loaded = Model(Bundle(find_bundle(model)), runtime)
    loaded.check_examples()
    return loaded
