"""`soilbox analyze`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from soilbox.cli.commands.photo_files import print_readings
from soilbox.imaging.photos import read_photo
from soilbox.imaging.quality import Flaw
from soilbox.model.analysis import analyse, retake
from soilbox.model.model import Model, load_model
from soilbox.records.photos import scan_of_photo
from soilbox.scanning.measured import with_measurements
from soilbox.soil.reading import Reading, Runtime

FAULTY_CHAMBER = Flaw(
    "untuned",
    "The box refused this photo, because its chamber was untuned or had a fault. "
    "Run soilbox doctor on the box, then scan the soil again.",
)


def analyze(
    photos: Annotated[list[Path], typer.Argument(help="Photos taken with the model's setup.")],
    model: Annotated[str, typer.Option(help="A .soilmodel file, or simulator, or boku.")],
    runtime: Annotated[
        Runtime | None, typer.Option(help="By default, the first that the bundle lists.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """Give results for photo files. Exits with 1 if any photo could not be read."""
    loaded = load_model(model, runtime)
    print_readings(photos, partial(_analyse, model=loaded), Reading.summary, as_json)


def _analyse(photo: Path, model: Model) -> Reading:
    """A box's photo is read as the box read it, and says if its chamber had a fault."""
    pixels, scan = read_photo(photo), scan_of_photo(photo)
    reading = analyse(pixels, model)
    if scan and scan.untuned:
        return retake(FAULTY_CHAMBER) if reading.status == "ok" else reading
    return with_measurements(reading, scan, pixels) if scan else reading
