"""Plans a table's figure: its size, where its panels lie, and its text."""

from dataclasses import dataclass
from functools import cached_property

from gdask.errors import InputError
from gdask.light_table.caption import WITHHELD, caption, credit, isolated
from gdask.light_table.layout import Laid
from gdask.light_table.lettering import Lettering
from gdask.light_table.panels import in_pixels, resolution
from gdask.light_table.table import Table
from gdask.light_table.wording import day

# Common programs refuse a picture that is much larger.
MAX_MEGAPIXELS, MAX_SIDE = 170, 60_000
# The width of the page, in ems of its text, and the fewest pixels to an em.
PAGE_EMS, LEAST_EM = 72, 16
MARGIN, PANEL_GAP, LEADING = 2.5, 6, 1.5  # in ems


class TooLargeError(InputError):
    """A figure would be past the limit. `percent` of the photographs' resolution would work."""

    def __init__(self, message: str, percent: int) -> None:
        super().__init__(message)
        self.percent = percent


@dataclass(frozen=True)
class Page:
    """Where everything lies in a table's figure, in pixels. It is known before any photograph is read."""

    table: Table
    percent: int = 100  # of the photographs' resolution

    @cached_property
    def pixels_a_unit(self) -> float:
        """The figure's pixels to a unit of the table."""
        return resolution(self.table.laid) * self.percent / 100

    @cached_property
    def sides(self) -> list[list[Laid]]:
        """The pieces posed in a panel for each side. A side without any photograph is left out."""
        sides = (in_pixels(self.table.side(other), self.pixels_a_unit)[0] for other in (False, True))
        return [side for n, side in enumerate(sides) if not n or self.table.has_other_side]

    @cached_property
    def panel(self) -> tuple[int, int]:
        """A panel's width and height."""
        return in_pixels(self.table.laid, self.pixels_a_unit)[1]

    @cached_property
    def columns(self) -> int:
        """Wide panels stand one above the other."""
        return 1 if self.panel[0] > 1.1 * self.panel[1] else len(self.sides)

    @cached_property
    def em(self) -> float:
        """The size of the text."""
        across = self.columns * self.panel[0] / (PAGE_EMS - 2 * MARGIN * self.columns)
        return max(across, self.panel[1] / (2 * PAGE_EMS), LEAST_EM)

    def corner(self, side: int) -> tuple[int, int]:
        """A panel's upper left corner. Past the last panel, its y is where the text begins."""
        row, column = divmod(side, self.columns)
        x = (column + 0.5) * PAGE_EMS * self.em / self.columns - self.panel[0] / 2
        return round(x), round(row * (self.panel[1] + PANEL_GAP * self.em) + 2 * MARGIN * self.em)

    @cached_property
    def paragraphs(self) -> list[str]:
        """The caption, then a line for each piece, then the run."""
        table, run = self.table, self.table.reader.run
        legend = []
        for number, piece in enumerate(table.pieces, 1):
            faces = [face for face in (piece.front, piece.back) if face]
            parts = [f"{number}   {isolated(piece.title)}", *dict.fromkeys(filter(None, map(credit, faces)))]
            parts += [WITHHELD] * any(not face.is_shown for face in faces)
            parts += ["Its other side was not photographed."] * (len(faces) < 2 and table.has_other_side)
            legend.append(" — ".join(parts))
        notes = ["The other side was not photographed."] * (not table.has_other_side)
        notes += [f"Shown at {self.percent}% of the photographs' resolution."] * (self.percent < 100)
        made = f"Made with gdask {run.version}, run {run.id} of {day(run.date)}."
        return [" ".join([*caption(table), *notes]), "", *legend, "", made]

    @cached_property
    def lettering(self) -> Lettering:
        """The fonts for its text."""
        return Lettering(" ".join(self.paragraphs))

    @cached_property
    def lines(self) -> list[str]:
        """Its text, wrapped."""
        width = PAGE_EMS - 2 * MARGIN
        return [line for each in self.paragraphs for line in self.lettering.lines(each, width) or [""]]

    @cached_property
    def size(self) -> tuple[int, int]:
        """The figure's width and height."""
        return round(PAGE_EMS * self.em), round(
            self.corner(len(self.sides))[1] + (len(self.lines) + 1) * LEADING * self.em
        )

    @property
    def is_too_large(self) -> bool:
        """Whether it is past the limits."""
        return self.size[0] * self.size[1] > MAX_MEGAPIXELS * 10**6 or max(self.size) > MAX_SIDE

    def refuse_if_too_large(self) -> None:
        """Raise TooLargeError, with the largest size that would work."""
        if not self.is_too_large:
            return
        smaller = (Page(self.table, percent) for percent in range(self.percent - 1, 0, -1))
        fault = (
            f"The figure would be {self.size[0]:,} × {self.size[1]:,} pixels, past the limit of "
            f"{MAX_MEGAPIXELS} megapixels or {MAX_SIDE:,} pixels a side."
        )
        if not (page := next((each for each in smaller if not each.is_too_large), None)):
            raise InputError(f"{fault} Lay the pieces closer together, or check their scales.")
        raise TooLargeError(
            f"{fault} At {page.percent}% of the photographs' resolution, "
            f"{page.size[0]:,} × {page.size[1]:,} pixels, it would work.",
            page.percent,
        )
