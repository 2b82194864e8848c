"""Prepare a photograph as a run's settings ask, in a run or outside one."""

import hashlib

from gdask.arrays import Arrays
from gdask.catalogue.photographs import read_photograph
from gdask.errors import InputError, UnreadableImageError
from gdask.fingerprints import fingerprint
from gdask.images.decode import Photograph
from gdask.imaging.prepare import prepare
from gdask.imaging.preview import preview
from gdask.imaging.segment.examples import learn_aids
from gdask.imaging.settings import PrepareSettings
from gdask.io.access import Access
from gdask.io.locations import absolute
from gdask.store.prepared import PreparedImage, Preview
from gdask.wording import first_line


def read_named(name: str) -> Photograph:
    """A picture that the user has named, so that a fault in it is a fault of the input."""
    try:
        return read_photograph(absolute(name), Access())
    except UnreadableImageError as error:
        raise InputError(f"{name}: {error}.") from error


def aids_for(settings: PrepareSettings) -> Arrays:
    examples = [(read_named(picture).pixels, read_named(mask).pixels) for picture, mask in settings.examples]
    return learn_aids(settings, examples, read_named(settings.ruler).pixels if settings.ruler else None)


def preparation_key(settings: PrepareSettings, aids: Arrays) -> str:
    """Example pictures count by what they teach, wherever they lie."""
    taught = {name: hashlib.sha256(values.tobytes()).hexdigest() for name, values in aids.items()}
    return fingerprint("prepare", settings.model_dump(mode="json", exclude={"examples", "ruler"}), taught)


def outcome_of(photograph: Photograph, settings: PrepareSettings, aids: Arrays) -> PreparedImage:
    try:
        prepared = prepare(photograph.pixels, settings, aids)
        jpeg, box = preview(photograph.pixels, prepared)
    except MemoryError as error:
        raise UnreadableImageError("not enough memory to prepare it", transient=True) from error
    except Exception as error:  # One strange picture must not stop a run.
        raise UnreadableImageError(f"cannot be prepared: {first_line(error)}") from error
    picture = Preview(jpeg, box, photograph.pixels.shape[1::-1], photograph.reduction)
    return PreparedImage(
        "ok" if prepared.writings else "blank", prepared.reason, photograph.digest, prepared, picture
    )
