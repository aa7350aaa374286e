"""From pixels to a reading: the quality check, the model, the familiarity check, the figures."""

from soilbox.base.errors import PhotoError
from soilbox.imaging.photos import Pixels
from soilbox.imaging.quality import UNEVEN_LIGHT, Flaw, find_flaw, is_unevenly_lit
from soilbox.imaging.sizes import Size
from soilbox.model.model import Model
from soilbox.model.preparation import Floats
from soilbox.model.views import View
from soilbox.soil.reading import Reading

NO_MODEL = Reading(
    status="no_model",
    reason_code="no_model",
    reason="This box has no model yet. The photo is kept for training: "
    "write the sample code on the bag and keep the soil for the lab.",
)


def analyse(pixels: Pixels, model: Model | None) -> Reading:
    """What a photo says. The same pixels, bundle, runtime and processor give the same reading."""
    if model:
        return analyse_with_outputs(pixels, model)[0]
    return retake(flaw) if (flaw := find_flaw(pixels)) else NO_MODEL


def analyse_with_outputs(pixels: Pixels, model: Model) -> tuple[Reading, Floats | None]:
    """The reading and, if the model was run, its raw outputs."""
    found = _ask(model, pixels)
    if isinstance(found, Flaw):
        return _signed(retake(found), model), None
    return _signed(_read(model, found, Size.of(pixels)), model), found


def analyse_view(view: View, model: Model | None) -> Reading | None:
    """What `analyse` would say of the view's photo. None if this model needs the photo itself."""
    if model is None:
        return NO_MODEL
    if model.encoder_name != view.encoder:
        return None
    return _signed(_read(model, model.judge(view.vector), view.size), model)


def _signed(reading: Reading, model: Model) -> Reading:
    return reading.model_copy(
        update={
            "model": model.manifest.name,
            "model_sha256": model.bundle.sha256,
            "runtime": model.runtime,
        }
    )


def retake(flaw: Flaw) -> Reading:
    return Reading(status="retake", reason_code=flaw.code, reason=flaw.advice)


def _ask(model: Model, pixels: Pixels) -> Floats | Flaw:
    if flaw := find_flaw(pixels):
        return flaw
    if model.manifest.setup and is_unevenly_lit(pixels):
        return UNEVEN_LIGHT
    try:
        return model.predict(pixels)
    except PhotoError as error:
        return Flaw("too_small", f"Use a whole photo from the model's setup: {error}.")


def _read(model: Model, outputs: Floats, size: Size) -> Reading:
    if (sides := model.manifest.photo_px) and size.is_resized_from(usual := Size(*sides)):
        advice = f"The photo is {size} pixels, and the model's were {usual}. Use the original."
        return retake(Flaw("resized", advice))
    return model.graphs.read(outputs)
