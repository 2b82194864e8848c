"""The JSON API's models of prepared photographs and their corrections. Their names and fields are public."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from gdask.annotations.verdicts import MAX_NAME, one_line
from gdask.web.models import Page, Side

Point = tuple[int, int]
Typed = Annotated[str, Field(max_length=100, coerce_numbers_to_str=True), BeforeValidator(one_line)]


class CorrectionForm(BaseModel):
    """What a person sets for an image, as in a table of corrections. With nothing set, it withdraws."""

    image: str = Field(min_length=1)
    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME), BeforeValidator(one_line)]
    status: Typed = ""
    angle: Typed = ""
    line_pitch: Typed = ""
    pixels_per_mm: Typed = ""
    region: Typed = ""
    leaf: Typed = ""


class MadeCorrection(BaseModel):
    """A correction that was made in the workbench."""

    values: dict[str, Any]
    name: str
    date: str


class PreparedPhotograph(BaseModel):
    """What the run made of one photograph. Lengths are in the pixels of the library's own file."""

    shelfmark: str
    leaf: str
    side: Side
    ink: str | None = Field(description="A picture of its main writing as it is compared.")
    size: Point | None = Field(description="None if it was not read.")
    box: tuple[int, ...] = Field(description="The left, top, right and bottom of what the preview shows.")
    outlines: list[list[Point]]
    writings: list[list[Point]] = Field(description="The corners of each, clockwise from its upper left.")
    angle: float | None
    line_pitch: float | None
    pixels_per_mm: float | None
    scale_from: str
    applied: dict[str, Any] = Field(description="The correction that this run used.")
    correction: MadeCorrection | None
    waiting: bool = Field(description="Whether the next run will correct it otherwise than this one did.")


class ContactSheet(BaseModel):
    """A page of photographs, the most doubtful first."""

    photographs: list[PreparedPhotograph]
    counts: dict[str, int] = Field(description="For each value of `show`.")
    page: Page
