"""From a run to a bundle that has been proved with the box's own code."""

import io
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from PIL import Image

from soilbox.base.errors import ModelError
from soilbox.base.files import replacing
from soilbox.imaging.photos import Pixels, read_photo, read_size
from soilbox.imaging.sizes import Size
from soilbox.model.bundle import CARD, TRAINED_ON
from soilbox.model.manifest import FORMAT, Graphs, Manifest
from soilbox.model.model import load_member, load_model
from soilbox.model.packing import list_members, write_archive
from soilbox.model.preparation import Preparation, encode_tiles
from soilbox.model.runtimes import load_graph
from soilbox.soil.reading import Runtime
from soilbox_export.card import model_card
from soilbox_export.parts import Parts, example_tiles, ready_parts
from soilbox_training.datasets.examples import Examples, spread_over
from soilbox_training.runs.run import FINAL, Run
from soilbox_training.systems.finescale import Finescale

PROOF_PHOTOS = 4
ROUNDING = 1e-3
"""A tenth of a point. Runtimes and processors add floats in different orders."""


def export_run(
    run: Run,
    out: Path,
    runtimes: Sequence[Runtime],
    key: Ed25519PrivateKey | None,
    say: Callable[[str], None],
) -> list[Parts]:
    """Write `out` only if every runtime has a recipe that passes."""
    run.check_photos()
    graphs = [_parts(run, runtime, say) for runtime in runtimes]
    is_scaled = run.stored(FINAL).preparation.px_per_mm
    write_bundle(run, out, out.stem, graphs, _one_size(run.examples) if is_scaled else None, key)
    return graphs


def write_bundle(
    run: Run,
    out: Path,
    name: str,
    graphs: Sequence[Parts],
    photo_px: Size | None,
    key: Ed25519PrivateKey | None,
) -> None:
    examples, preparation = run.examples, run.stored(FINAL).preparation
    tiles = {f"examples/{number}.png": tile for number, tile in enumerate(example_tiles(run), 1)}
    members = {
        CARD: model_card(name, run, graphs).encode(),
        TRAINED_ON: graphs[0].trained_on.model_dump_json().encode(),
        **{member: _png(tile) for member, tile in tiles.items()},
    }
    entries = {one.runtime: _entry(one, preparation, tiles) for one in graphs}
    for one in graphs:
        members |= {entries[one.runtime].encoder: one.encoder, entries[one.runtime].head: one.head}
    manifest = Manifest(
        format=FORMAT,
        name=name,
        system=run.system.name,
        exported=datetime.now(UTC),
        setup=examples.setup,
        photo_px=photo_px,
        simulated=run.dataset.simulated,
        preparation=preparation,
        runtimes=entries,
        members=list_members(members),
    )
    with replacing(out) as file:
        write_archive(file, manifest, members, key)
        file.flush()
        _prove(Path(file.name), run, graphs)


def _parts(run: Run, runtime: Runtime, say: Callable[[str], None]) -> Parts:
    if isinstance(run.system, Finescale):
        return ready_parts(run, runtime)
    from soilbox_export.quantizing.quantizer import Quantizer  # needs PyTorch

    return Quantizer(run, runtime, say).first_passing()


def _one_size(examples: Examples) -> Size | None:
    sizes = {Size.either_way(*read_size(photo)) for photo in examples.photos}
    return sizes.pop() if len(sizes) == 1 else None


def _entry(one: Parts, preparation: Preparation, tiles: dict[str, Pixels]) -> Graphs:
    encoder = load_graph(one.runtime, one.encoder)
    head = load_member(one.runtime, one.head_name, one.head)
    return Graphs(
        encoder=f"encoder.{one.runtime}",
        head=one.head_name,
        **dict(one.limits),
        expected={
            name: head(encode_tiles([tile], preparation, encoder)[None])[0].tolist()
            for name, tile in tiles.items()
        },
    )


def _prove(bundle: Path, run: Run, graphs: Sequence[Parts]) -> None:
    """The finished file, loaded as a box loads it, must give the outputs that were judged."""
    for one in graphs:
        model = load_model(bundle, one.runtime)
        for row in spread_over(np.arange(len(run.examples)), PROOF_PHOTOS):
            outputs = model.predict(read_photo(run.examples.photos[row]))
            if not np.allclose(outputs, one.outputs[row], rtol=ROUNDING, atol=ROUNDING):
                raise ModelError(f"the {one.runtime} bundle does not repeat the judged outputs")


def _png(tile: Pixels) -> bytes:
    content = io.BytesIO()
    Image.fromarray(tile).save(content, format="png")
    return content.getvalue()
