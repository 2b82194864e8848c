"""Prepares one photograph with a run's settings: for the prepare stage, a photo query or `gdask inspect`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from gdask.arrays import Arrays
from gdask.catalogue.photographs import with_source
from gdask.errors import InputError, UnreadableImageError
from gdask.images.decode import Source
from gdask.imaging.appearance import piece_colours
from gdask.imaging.outlines import refine_outline
from gdask.imaging.prepare import UNCORRECTED, trace
from gdask.imaging.prepared import Correction
from gdask.imaging.preview import preview
from gdask.imaging.scale.measurement import measure_scale
from gdask.imaging.segment.examples import learn_aids
from gdask.imaging.settings import PrepareSettings
from gdask.io.access import Access
from gdask.io.locations import absolute
from gdask.resolution import Reading, read_for_writing
from gdask.store.prepared import PreparedImage, Preview
from gdask.wording import first_line

T = TypeVar("T")


def read_named(name: str) -> Reading:
    """Read a photograph that the user has named, as a run would. A fault in it is an InputError."""
    return _named(read_for_writing, name)


def _named(use: Callable[[Source], T], name: str) -> T:
    try:
        return with_source(use, absolute(name), Access())
    except UnreadableImageError as error:
        raise InputError(f"{name}: {error}.") from error


def aids_for(settings: PrepareSettings) -> Arrays:
    """What is learnt from the example pictures and the ruler that the settings name."""
    pixels = partial(_named, lambda source: source().pixels)
    examples = [(pixels(picture), pixels(mask)) for picture, mask in settings.examples]
    return learn_aids(settings, examples, pixels(settings.ruler) if settings.ruler else None)


def prepare_photograph(
    reading: Reading, settings: PrepareSettings, aids: Arrays, correction: Correction = UNCORRECTED
) -> PreparedImage:
    """A photograph's pieces, writing, scale and preview. Raises only UnreadableImageError.

    The correction's lengths are in the pixels of the original, which may have been reduced in decoding.
    """
    photograph = reading.photograph
    pixels, reduction = photograph.pixels, photograph.reduction
    try:
        steps = trace(pixels, settings, aids, _reduced(correction, reduction), reading.detection)
        outlines = tuple(refine_outline(pixels, outline) for outline in steps.prepared.outlines)
        prepared = replace(steps.prepared, outlines=outlines)
        jpeg, box = preview(pixels, prepared)
        colours, scale = piece_colours(pixels, prepared), measure_scale(pixels, steps.mask)
    except MemoryError as error:
        raise UnreadableImageError("not enough memory to prepare it", transient=True) from error
    except Exception as error:  # One strange picture must not stop a run.
        raise UnreadableImageError(f"cannot be prepared: {first_line(error)}") from error
    status, picture = (
        "ok" if prepared.writings else "blank",
        Preview(jpeg, box, pixels.shape[1::-1], reduction),
    )
    return PreparedImage(
        status, prepared.reason, photograph.digest, prepared, picture, colours, scale, photograph.dpi
    )


def _reduced(correction: Correction, reduction: float) -> Correction:
    if correction.line_pitch:
        correction = replace(correction, line_pitch=correction.line_pitch / reduction)
    if correction.region:
        x, y, width, height = (length / reduction for length in correction.region)
        correction = replace(correction, region=(x, y, width, height))
    return correction
