"""A leaf as a physical piece: its outline, its two photographs in register, and its scale."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from gdask.annotations.leaf_identity import COLUMNS, LeafFinder
from gdask.annotations.relations import LeafName, leaf_title
from gdask.catalogue.images_table import ImageRecord, image_records
from gdask.errors import InputError
from gdask.handwriting.way_up import upright
from gdask.imaging.rasters import scaling, turn
from gdask.io.access import Access
from gdask.light_table.geometry import MIRROR, breadth, moved, size_of
from gdask.light_table.registration import register
from gdask.results.reader import RunReader
from gdask.store.prepared import Preview, open_prepared

KEPT_PIECES = 256
# The mean distance of two outlines of one piece, in its breadths.
IN_REGISTER = 0.02


@dataclass(frozen=True, eq=False)
class Face:
    """One side of a piece. Lengths are in the full-size pixels of its photograph."""

    record: ImageRecord
    picture: Preview
    outlines: list[np.ndarray]
    angle: float  # of its upright writing; 0 if it is blank
    line_pitch: float | None
    access: Access
    credit: str
    rights: str

    @property
    def is_shown(self) -> bool:
        """Whether its library allows the picture to be shown."""
        return self.access.show_pictures


@dataclass(frozen=True, eq=False)
class Piece:
    """A leaf on the light table. Its front is its recto, or the only side that it has."""

    name: LeafName
    title: str
    front: Face
    back: Face | None = None
    from_back: np.ndarray | None = None  # the map from the back's pixels to the front's, which mirrors
    in_register: bool = True  # whether the two sides' outlines agree
    pixels_per_mm: float | None = None  # of the front

    def outlines(self, pose: np.ndarray) -> list[np.ndarray]:
        """Its outlines where a map from its front's pixels lays them."""
        return [moved(each, pose) for each in self.front.outlines]

    def upper_face(self, pose: np.ndarray) -> tuple[Face | None, np.ndarray]:
        """The side that a pose shows, if it was photographed, and the map from that side's pixels."""
        if np.linalg.det(pose) > 0:
            return self.front, pose
        return (None, pose) if self.from_back is None else (self.back, pose @ self.from_back)

    def scaled(self, scales: Mapping[str, float]) -> "Piece":
        """The piece with the scale that these pixels a millimetre, by image, give either of its sides."""
        if self.front.record.image in scales:
            return replace(self, pixels_per_mm=scales[self.front.record.image])
        if self.back and self.from_back is not None and self.back.record.image in scales:
            return replace(self, pixels_per_mm=scales[self.back.record.image] * size_of(self.from_back))
        return self


class Pieces:
    """Finds a run's pieces by name. `sides` has a row for each leaf on each image."""

    def __init__(self, reader: RunReader, sides: pd.DataFrame) -> None:
        self.reader, self._sides = reader, sides
        self._rows = lru_cache(KEPT_PIECES)(self._read_rows)
        self.get = lru_cache(KEPT_PIECES)(self._piece)

    def names(self, typed: str, leaf: str = "") -> list[LeafName]:
        """The leaves of a typed shelfmark that have a photograph, blank ones too, or only one of them."""
        shelfmark = self.reader.index.find(typed)
        leaves = [each for each in self._rows(shelfmark)["leaf"].unique() if leaf in ("", each)]
        if not leaves:
            raise InputError(f"{leaf_title((shelfmark, leaf))} has no photograph that could be read.")
        return [(shelfmark, each) for each in leaves]

    @cached_property
    def finder(self) -> LeafFinder:
        """Follows pieces through renamings. Unlike a verdict's, it knows blank ones too."""
        sides = self._sides[list(COLUMNS)]
        return LeafFinder(sides.assign(status=sides["status"].replace("blank", "ok")))

    def _read_rows(self, shelfmark: str) -> pd.DataFrame:
        rows = self._sides[self._sides["shelfmark"] == shelfmark]
        return rows[rows["status"].isin(("ok", "blank"))]

    @cached_property
    def _credits(self) -> dict[str, pd.Series]:
        names = {"credit", "rights"}.intersection(self.reader.catalogue_columns)
        return {name: self.reader.manifest.catalogue_column(name) for name in names}

    def _piece(self, name: LeafName) -> Piece:
        rows, images = self._rows(name[0]), self.reader.manifest.images
        own = rows[rows["leaf"] == name[1]]
        # The front is the photograph in whose pixels fits are given.
        own = own.iloc[np.lexsort((own["side"] != "recto", own["pieces"] == 0))]
        front = self._face(own.index[0], own["hand"].iloc[0])
        piece = Piece(name, leaf_title(name) if rows["leaf"].nunique() > 1 else name[0], front)
        # The other side may hold another hand, and so belong to a leaf that was split off.
        others = images.loc[rows.index.unique().drop(own.index[0])]
        others = others[(others["leaf"] == front.record.leaf) & (others["digest"] != front.record.digest)]
        opposite = others[others["side"] == ("recto" if front.record.side == "verso" else "verso")]
        if len(others):
            turned = _with_back(piece, self._face((opposite if len(opposite) else others).index[0]))
            # Without a name for its side, a second photograph is the back only if its outline says so.
            piece = turned if len(opposite) or (turned.in_register and not front.record.side) else piece
        records = [face.record for face in (piece.front, piece.back) if face]
        return piece.scaled({each.image: each.pixels_per_mm for each in records if each.pixels_per_mm > 0})

    def _face(self, row: int, hand: int | None = None) -> Face:
        """A photograph's pieces, or only those in one of its hands."""
        (record,) = image_records(self.reader.manifest.images.loc[[row]])
        segment = open_prepared(self.reader.location, self.reader.run.paths.prepare[record.segment])
        picture, outlines = segment.picture(record.row), segment.outlines(record.row)
        stored = segment.writings(record.row, ink=False) if record.status == "ok" else []
        writings = [
            upright(writing, flag == "1")
            for writing, flag, number in zip(stored, record.turned, record.leaf_numbers, strict=True)
            if hand in (None, number - record.leaf_number)
        ]
        if len(writings) < len(stored):
            outlines = [outlines[piece] for piece in sorted({each.piece for each in writings})]
        width, height = picture.size
        whole = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
        outlines = [each for each in outlines if breadth([each]) > 0] or [whole]
        stated = {name: column[row] for name, column in self._credits.items()}
        return Face(
            record=record,
            picture=picture,
            outlines=[moved(each, scaling(picture.reduction, picture.reduction)) for each in outlines],
            angle=writings[0].angle if writings else 0,
            line_pitch=writings[0].line_pitch * picture.reduction if writings else None,
            access=Access(**self.reader.run.access[record.access]),
            credit=stated.get("credit") or record.library,
            rights=stated.get("rights", ""),
        )


def _with_back(piece: Piece, back: Face) -> Piece:
    """The piece with its other side in register. Of several scraps in that photograph, one may be it."""
    expected = turn(piece.front.angle) @ MIRROR @ turn(-back.angle)
    choices = [back.outlines, *([each] for each in back.outlines if len(back.outlines) > 1)]
    found, outlines = min(
        ((register(each, piece.front.outlines, expected), each) for each in choices),
        key=lambda tried: tried[0].error,
    )
    back = replace(back, outlines=outlines)
    return replace(piece, back=back, from_back=found.transform, in_register=found.error < IN_REGISTER)
