"""The JSON API's models of the light table. Their names and fields are public."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from gdask.annotations.arrangements import Arrangement
from gdask.annotations.corrections import RANGES
from gdask.annotations.verdicts import MAX_NAME, MAX_NOTE, one_line
from gdask.web.models import Side
from gdask.web.selection import MAX_SHELFMARKS

Scale = Annotated[float, Field(ge=0, le=RANGES["pixels_per_mm"][1])]


class TableSelection(BaseModel):
    """What lies on a light table: some shelfmarks, a join, or a saved arrangement."""

    shelfmark: list[str] = Field(default=[], max_length=MAX_SHELFMARKS, description="The lowest first.")
    leaf: list[str] = Field(default=[], description="One for each shelfmark; if empty, all its leaves.")
    pose: list[str] = Field(
        default=[],
        description='One for each shelfmark: "a b c d e f", from its front\'s pixels to the table. '
        "If one is empty, that piece is set beside the rest.",
    )
    scale: list[Scale] = Field(default=[], description="One for each: its front's pixels a millimetre, or 0.")
    join: str = ""
    arrangement: str = ""
    proposed: bool = Field(default=False, description="As gdask lays them, even if a fit was confirmed.")


class FigureSelection(TableSelection):
    """A table, and the size of its figure."""

    percent: int = Field(default=100, ge=1, le=100, description="Of the photographs' resolution.")


class ArrangementForm(TableSelection):
    """A table to save, and who laid it."""

    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME), BeforeValidator(one_line)]
    note: Annotated[str, Field(max_length=MAX_NOTE), BeforeValidator(one_line)] = ""
    they_fit: bool = Field(default=False, description="Also record the pieces that touch as a physical join.")


class SavedArrangement(Arrangement):
    """An arrangement, with its pieces' present names and its lasting address."""

    title: str
    url: str


class TableFace(BaseModel):
    """One side of a piece. Lengths are in the full-size pixels of its photograph."""

    side: Side
    size: list[float] = Field(description="Of the whole photograph.")
    preview_box: list[float] = Field(description="The left, top, right and bottom of what its preview shows.")
    outlines: list[list[tuple[float, float]]]
    box: list[float] = Field(description="Likewise, of its outlines and its cut-outs.")
    to_front: list[float] = Field(description='"a b c d e f", from these pixels to the front\'s.')
    cutout: str | None = Field(description="Without the backdrop. None if its source allows only links.")
    full_cutout: str | None = Field(description="The same from the original.")


class TablePiece(BaseModel):
    """A leaf on the table."""

    shelfmark: str
    leaf: str
    title: str
    url: str
    front: TableFace
    back: TableFace | None
    pose: list[float] = Field(description="If its determinant is negative, the back is uppermost.")
    pixels_per_mm: float | None = Field(description="Of its front.")
    to_scale: bool = Field(description="Whether it is known to lie at the table's scale.")


class LightTable(BaseModel):
    """Pieces as they lie, from the lowest to the topmost."""

    pieces: list[TablePiece]
    units_per_mm: float | None = Field(description="None if no piece's scale is known.")
    sheets: list[list[int]] = Field(description="The groups of pieces that lie edge to edge.")
    caption: list[str]
    arrangement: SavedArrangement | None = Field(description="The saved one that it shows.")
    saved: list[SavedArrangement] = Field(description="Those that hold any of its pieces.")


class TablePlace(BaseModel):
    """A pose in which a piece may fit another."""

    pose: list[float]
    against: str
    probability: float
    words: str
    is_likely: bool
    distance: float = Field(description="From where it lies now, in its own breadths.")


class FigureSize(BaseModel):
    """How large a figure would be."""

    width: int
    height: int
    refusal: str = Field(default="", description="Set if it is past the limit.")
    percent: int = Field(description="The size that would work.")
