"""The pages of a PDF of scans, drawn by PDFium at the resolution of their pictures."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import hypot, sqrt
from typing import IO, TYPE_CHECKING, NamedTuple

from gdask.errors import UnreadableImageError
from gdask.images.limits import check_size, reduction_for
from gdask.images.pixels import Raster, raster_of_array

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument, PdfPage

SIGNATURES = (b"%PDF-",)
POINTS_PER_INCH = 72
# By a page's clockwise rotation, as EXIF numbers them.
ORIENTATIONS = {0: 1, 90: 6, 180: 3, 270: 8}
# Pictures that cover less of a page only illustrate its text.
LEAST_COVER = 0.25
# A library's scan may start with a page or two of its terms.
PAGES_LOOKED_AT = 5
# PDFium must never be called from two threads at once, even for different documents.
_lock = threading.Lock()


class _Scan(NamedTuple):
    """Where a page's pictures lie."""

    box: tuple[float, float, float, float]  # left, bottom, right and top, in points
    pixels_a_point: float


def is_pdf_name(path: str) -> bool:
    """Whether the path ends in .pdf."""
    return path[-4:].lower() == ".pdf"


def scanned_pages(file: IO[bytes]) -> int:
    """The number of a PDF's pages, or 0 if it is a document of text. Raises UnreadableImageError."""
    with _document(file) as document:
        first = range(min(len(document), PAGES_LOOKED_AT))
        return len(document) if 2 * sum(bool(_scan(document[each])) for each in first) >= len(first) else 0


def read_pdf(file: IO[bytes], max_pixels: int, number: int | None) -> Raster:
    """Draws the part of a page that its pictures cover. `number` counts from 1; None is the only page."""
    import pypdfium2 as pdfium

    with _document(file) as document:
        if number is None and len(document) > 1:
            raise UnreadableImageError(f"a PDF of {len(document)} pages: name one as FILE#page=1")
        if not 1 <= (number := 1 if number is None else number) <= len(document):
            raise UnreadableImageError(f"no page {number}: the file has {len(document)}")
        if not (scan := _scan(document[number - 1])):
            raise UnreadableImageError("this page of the PDF is not a scan")
        page = document[number - 1]
        orientation = ORIENTATIONS[page.get_rotation()]
        page.set_rotation(0)  # PDFium would resample the picture to turn it.
        page.set_cropbox(*scan.box)
        page = document[number - 1]  # Its size is read when it is loaded.
        width, height = (round(points * scan.pixels_a_point) for points in page.get_size())
        check_size(width, height, max_pixels)
        reduction = reduction_for(width, height, has_levels=False)
        size = width // reduction, height // reduction
        bitmap = pdfium.PdfBitmap.new_native(*size, pdfium.raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        # The library's own `render` rounds the size up, which would resample every pixel.
        pdfium.raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, *size, 0, 0)
        raster = raster_of_array(bitmap.to_numpy()[..., ::-1].copy(), "RGB", orientation, reduction=reduction)
        bitmap.close()
    return replace(raster, full_size=(width, height), dpi=round(scan.pixels_a_point * POINTS_PER_INCH, 1))


@contextmanager
def _document(file: IO[bytes]) -> Iterator["PdfDocument"]:
    import pypdfium2 as pdfium

    with _lock:
        try:
            document = pdfium.PdfDocument(file)
            try:
                yield document
            finally:
                document.close()
        except pdfium.PdfiumError as error:
            raise UnreadableImageError(f"a PDF that cannot be read: {str(error).rstrip('.')}") from error


def _scan(page: "PdfPage") -> _Scan | None:
    """A scan may be cut into strips or layers. The finest of the large ones gives the resolution."""
    import pypdfium2 as pdfium

    boxes, areas, resolutions = [], [], []
    for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        matrix, form = picture.get_matrix(), picture.container
        while form:
            matrix, form = matrix.multiply(form.get_matrix()), form.container
        if area := hypot(matrix.a, matrix.b) * hypot(matrix.c, matrix.d):
            width, height = picture.get_px_size()
            boxes.append(matrix.on_rect(0, 0, 1, 1))
            areas.append(area)
            resolutions.append(sqrt(width * height / area))
    if not areas or sum(areas) < LEAST_COVER * page.get_width() * page.get_height():
        return None
    large = [number for number, area in enumerate(areas) if area >= LEAST_COVER * max(areas)]
    lefts, bottoms, rights, tops = zip(*(boxes[number] for number in large), strict=True)
    left, bottom, right, top = page.get_bbox()
    box = max(min(lefts), left), max(min(bottoms), bottom), min(max(rights), right), min(max(tops), top)
    return _Scan(box, max(resolutions[number] for number in large))
