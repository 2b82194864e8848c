"""Searches with uploaded photographs, which are kept in memory for a while and never stored."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO

from gdask.errors import InputError, UnreadableImageError
from gdask.images.decode import Decoder
from gdask.photo_query import PhotoQuery
from gdask.resolution import Reading, read_for_writing
from gdask.results.answers import Candidates
from gdask.results.reader import RunReader
from gdask.results.rows import FEW_LETTERS
from gdask.web.models import Leaf, Side
from gdask.web.selection import NotFoundError, link
from gdask.web.views.photo_view import PhotoView, as_jpeg

MAX_KEPT_UPLOADS = 16
MAX_SIDES = 2
# A small file can hold many pixels, and each takes four bytes of the server's memory to decode.
MAX_MEGAPIXELS = 100
MAX_TITLE = 120


@dataclass(frozen=True)
class Upload:
    """An uploaded leaf, its photographs, and what the search found."""

    leaf: Leaf
    views: list[PhotoView]
    candidates: Candidates
    duplicates: list[int]


class Uploads:
    """The most recent uploads, by id. Only one thread at a time may call `add`."""

    def __init__(self, reader: RunReader) -> None:
        self._reader = reader
        self._kept: dict[str, Upload] = {}

    def __getitem__(self, name: str) -> Upload:
        if upload := self._kept.get(name):
            return upload
        raise NotFoundError("Uploaded photographs are not stored, and this one has gone. Drop it in again.")

    def add(self, files: Sequence[tuple[str, IO[bytes]]]) -> str:
        """Search with the named files, which are the sides of one leaf, and return the upload's id."""
        if not 1 <= len(files) <= MAX_SIDES:
            raise InputError("Give one photograph, or the two sides of one fragment.")
        photographs = [(name[-MAX_TITLE:], _decoded(name, file)) for name, file in files]
        title, key = " + ".join(name for name, _ in photographs), secrets.token_hex(12)
        outcomes = self._photo_query.prepare(photographs)
        upright = self._photo_query.upright(title, outcomes)
        description = self._photo_query.describe(upright)
        sides, views = [], []
        for number, ((name, reading), outcome) in enumerate(zip(photographs, outcomes, strict=True)):
            urls = {kind: f"/photographs/{key}/{number}/{kind}.jpg" for kind in ("preview", "original")}
            fields = {"status": outcome.status, "reason": outcome.reason, "credit": "Your photograph"}
            fields["caution"] = outcome.prepared.caution
            sides.append(Side(image=name, label=f"side {number + 1}", **fields, **urls))
            writings, original = upright.sides[number], partial(bytes, as_jpeg(reading.photograph.pixels))
            views.append(PhotoView(outcome.picture, list(outcome.prepared.outlines), writings, original))
        url, little_writing = link("/fragment", photograph=key), description.letters < FEW_LETTERS
        leaf = Leaf(shelfmark="", leaf="", title=title, url=url, sides=sides, little_writing=little_writing)
        upload = Upload(leaf, views, *self._photo_query.find(description, outcomes))
        self._kept = dict([*self._kept.items(), (key, upload)][-MAX_KEPT_UPLOADS:])
        return key

    @cached_property
    def _photo_query(self) -> PhotoQuery:
        return PhotoQuery(self._reader)


def _decoded(name: str, file: IO[bytes]) -> Reading:
    try:
        return read_for_writing(Decoder(file, max_pixels=MAX_MEGAPIXELS * 10**6))
    except UnreadableImageError as error:
        raise InputError(f"{name}: {error}.") from error
