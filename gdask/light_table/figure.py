"""A table's figure for print: both sides, with a scale bar, the caption, shelfmarks and credits."""

import io
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from gdask.light_table.caption import side_name
from gdask.light_table.page import LEADING, MARGIN, PAGE_EMS, Page
from gdask.light_table.panels import label_places, paint
from gdask.light_table.pieces import Face

FORMATS = {"png": "image/png", "tif": "image/tiff", "pdf": "application/pdf"}
DPI_WITHOUT_SCALE = 300
# A PDF page may be 200 inches long.
MOST_INCHES = 200


def render(page: Page, suffix: str) -> tuple[bytes, list[Face]]:
    """The figure's file in one of FORMATS, and the faces that it shows only by their previews."""
    page.refuse_if_too_large()
    (width, height), scale = page.size, page.table.units_per_mm
    # Printed as it is, a figure with a scale shows the pieces at their true size.
    dpi = max(scale * page.pixels_a_unit * 25.4 if scale else DPI_WITHOUT_SCALE, max(page.size) / MOST_INCHES)
    file, previewed = io.BytesIO(), []
    # A user's own settings for Matplotlib have no say. Type 42 keeps a PDF's text searchable.
    with style.context(["default", {"pdf.fonttype": 42, "text.parse_math": False}]):
        figure = Figure(figsize=((width + 0.01) / dpi, (height + 0.01) / dpi), dpi=dpi, frameon=False)
        drawing = _Drawing(figure, page)
        renderer = None if suffix == "pdf" else FigureCanvasAgg(figure).get_renderer()
        if renderer:
            pixels = np.asarray(renderer.buffer_rgba())
            pixels[:] = 255
        for number, side in enumerate(page.sides):
            (panel, faces), (x, y) = paint(side, page.panel), page.corner(number)
            previewed += faces
            drawing.label(number, bool(faces))
            if renderer:  # Straight into the canvas, since Matplotlib would resample it in floats.
                pixels[y : y + len(panel), x : x + panel.shape[1], :3] = panel
            else:
                box = (x, x + panel.shape[1], y + len(panel), y)
                drawing.axes.imshow(panel, extent=box, interpolation="none", aspect="auto")
        drawing.write_below()
        if not renderer:
            figure.savefig(file, format="pdf", metadata={"Subject": page.paragraphs[0], "CreationDate": None})
            return file.getvalue(), previewed
        figure.draw(renderer)
    image = Image.frombytes("RGB", (width, height), pixels, "raw", "RGBX")
    _save(image, file, suffix, dpi, "\n".join(page.paragraphs))
    return file.getvalue(), previewed


def _save(image: Image.Image, file: io.BytesIO, suffix: str, dpi: float, description: str) -> None:
    if suffix == "tif":
        image.save(file, "TIFF", dpi=(dpi, dpi), compression="tiff_lzw", description=description.encode())
    else:
        text = PngInfo()
        text.add_itxt("Description", description)
        image.save(file, "PNG", dpi=(dpi, dpi), compress_level=3, pnginfo=text)


class _Drawing:
    """Draws a page's text and marks, in its pixels."""

    def __init__(self, figure: Figure, page: Page) -> None:
        self._page, self._points = page, page.em * 72 / figure.dpi
        self.axes = figure.add_axes((0, 0, 1, 1), xlim=(0, page.size[0]), ylim=(page.size[1], 0))
        self.axes.set_axis_off()
        self.axes.set_autoscale_on(False)

    def label(self, side: int, has_previews: bool) -> None:
        """A panel's title, and its pieces' numbers."""
        page, (x, y) = self._page, self._page.corner(side)
        title = side_name(page.table, bool(side)) + " (in part from previews)" * has_previews
        self._text(x + page.panel[0] / 2, y - 1.2 * MARGIN * page.em, title, 1.25, ha="center")
        for number, place in enumerate(label_places(page.sides[side], 0.8 * page.em), 1):
            centre = x + place[0], y + place[1]
            self.axes.add_patch(Circle(centre, 0.8 * page.em, fc="white", ec="black", lw=self._points / 16))
            self._text(*centre, str(number), 0.9, ha="center", va="center_baseline")

    def write_below(self) -> None:
        """The scale bar and the text."""
        page, left = self._page, MARGIN * self._page.em
        top = page.corner(len(page.sides))[1]
        if page.table.units_per_mm:
            self._scale_bar(left, top - 1.2 * MARGIN * page.em, page.table.units_per_mm * page.pixels_a_unit)
        for number, line in enumerate(page.lines):
            for ems, run in page.lettering.runs(line):
                self._text(left + ems * page.em, top + number * LEADING * page.em, run)

    def _scale_bar(self, x: float, y: float, pixels_per_mm: float) -> None:
        """Five blocks of a round length, which are centimetres where those suit the page."""
        em = self._page.em
        lengths = (1, 2, 10, 20, 100, 200, 1000)
        mm = max((each for each in lengths if 5 * each * pixels_per_mm <= 0.6 * PAGE_EMS * em), default=1)
        block, line = mm * pixels_per_mm, self._points / 16
        for n in range(5):
            self.axes.add_patch(Rectangle((x + n * block, y), block, em / 2, fc="kw"[n % 2], ec="k", lw=line))
        self._text(x + 5 * block + em / 2, y + 0.6 * em, f"{mm / 2:g} cm")

    def _text(self, x: float, y: float, text: str, ems: float = 1, **options: Any) -> None:
        self.axes.text(x, y, text, size=ems * self._points, family=self._page.lettering.families, **options)
