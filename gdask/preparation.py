"""Prepares one photograph with a run's settings: for the prepare stage, a photo query or `gdask inspect`."""

from gdask.arrays import Arrays
from gdask.catalogue.photographs import read_photograph
from gdask.errors import InputError, UnreadableImageError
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
    """Read a picture that the user has named; a fault in it is an InputError."""
    try:
        return read_photograph(absolute(name), Access())
    except UnreadableImageError as error:
        raise InputError(f"{name}: {error}.") from error


def aids_for(settings: PrepareSettings) -> Arrays:
    """What is learnt from the example pictures and the ruler that the settings name."""
    examples = [(read_named(picture).pixels, read_named(mask).pixels) for picture, mask in settings.examples]
    return learn_aids(settings, examples, read_named(settings.ruler).pixels if settings.ruler else None)


def prepare_photograph(photograph: Photograph, settings: PrepareSettings, aids: Arrays) -> PreparedImage:
    """A photograph's pieces, writing and preview. Raises only UnreadableImageError."""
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
