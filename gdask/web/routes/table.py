"""The light table's routes: its page, its API, and its pictures, figures and manifests."""

import io
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from PIL import Image

from gdask.errors import InputError, UnreadableImageError
from gdask.light_table.cutouts import framed, source_of
from gdask.light_table.figure import FORMATS, render
from gdask.light_table.page import Page, TooLargeError
from gdask.light_table.table import Table
from gdask.web import table_models as models
from gdask.web.routes import api, files, pages
from gdask.web.selection import NotFoundError, link
from gdask.web.views import iiif_manifest, light_table, table_manifest
from gdask.web.workbench import Workbench

# The longest side of a cut-out. Every browser can draw a picture of this size.
CUTOUT_SIDE = 4096
ENCODINGS: dict[str, dict[str, int]] = {"webp": {"quality": 88, "method": 0}, "png": {"compress_level": 1}}

Result = TypeVar("Result")
Selected = Annotated[models.TableSelection, Query()]
router = APIRouter()


async def _on_table(
    request: Request,
    queue: str,
    workbench: Workbench,
    selection: models.TableSelection,
    work: Callable[[Table], Result],
) -> Result:
    """Fitting takes a while, so it waits its turn."""
    return await api.run_queued(
        request, queue, lambda: work(light_table.selected_table(workbench, selection))
    )


def _page(table: Table, percent: int = 100) -> Page:
    if not table.laid:
        raise InputError("The table is empty.")
    return Page(table, percent)


@router.get("/table", include_in_schema=False)
def page(request: Request) -> Response:
    return pages.render(request, "table")


@router.get("/api/table")
async def table(request: Request, workbench: api.CurrentWorkbench, selection: Selected) -> models.LightTable:
    """Pieces at one scale: as posed or saved, or else with the likely fits in place."""
    return await _on_table(
        request, "tables", workbench, selection, lambda t: light_table.described(workbench, t)
    )


@router.get("/api/table/places")
async def places(
    request: Request, workbench: api.CurrentWorkbench, selection: Selected
) -> list[models.TablePlace]:
    """Where the last piece may fit the others, likeliest first. It may be blank."""
    return await _on_table(request, "tables", workbench, selection, light_table.topmost_places)


@router.get("/api/table/figure")
async def figure_size(
    request: Request, workbench: api.CurrentWorkbench, selection: Annotated[models.FigureSelection, Query()]
) -> models.FigureSize:
    """The size of a table's figure, and whether it would be refused."""

    def measure(table: Table) -> models.FigureSize:
        planned = _page(table, selection.percent)
        size = models.FigureSize(width=planned.size[0], height=planned.size[1], percent=selection.percent)
        try:
            planned.refuse_if_too_large()
        except TooLargeError as error:
            size.refusal, size.percent = str(error), error.percent
        return size

    return await _on_table(request, "tables", workbench, selection, measure)


@router.get("/table/figure.{suffix}", response_class=Response)
async def figure(
    request: Request,
    workbench: api.CurrentWorkbench,
    suffix: Literal["png", "tif", "pdf"],
    selection: Annotated[models.FigureSelection, Query()],
) -> Response:
    """A table's figure for print."""
    content, _ = await _on_table(
        request, "figures", workbench, selection, lambda t: render(_page(t, selection.percent), suffix)
    )
    headers = {"Content-Disposition": f'attachment; filename="figure.{suffix}"'}
    return Response(content, media_type=FORMATS[suffix], headers=headers)


@router.get("/table/manifest.json", response_class=Response)
async def manifest(request: Request, workbench: api.CurrentWorkbench, selection: Selected) -> Response:
    """A table as a IIIF Presentation 3 manifest."""
    site, query = str(request.base_url).rstrip("/"), link("", **selection.model_dump()).removeprefix("?")

    def write(table: Table) -> iiif_manifest.Node:
        return table_manifest.manifest(workbench.run_index, _page(table), site, query)

    document = await _on_table(request, "tables", workbench, selection, write)
    return JSONResponse(document, media_type=iiif_manifest.MEDIA_TYPE)


@router.get("/pictures/{digest}/cutout.{suffix}", response_class=Response)
async def cutout(
    request: Request,
    workbench: api.CurrentWorkbench,
    digest: str,
    suffix: Literal["webp", "png"],
    shelfmark: str,
    leaf: str,
    original: bool = False,
    angle: Annotated[float, Query(ge=-360, le=360, description="Degrees counter-clockwise.")] = 0,
) -> Response:
    """A side of a leaf without its backdrop. Where the original cannot be reached, its preview is used."""

    def cut() -> Response:
        pieces = workbench.tables.pieces
        piece = pieces.get(pieces.names(workbench.run_index.find_shelfmark(shelfmark), leaf)[0])
        faces = (each for each in (piece.front, piece.back) if each and each.record.digest == digest)
        if not (face := next(faces, None)) or not face.is_shown:
            raise NotFoundError("The collection shows no such picture.")
        file, headers = io.BytesIO(), files.CACHED
        try:
            source = source_of(face, original)
        except UnreadableImageError:
            source, headers = source_of(face, original=False), {}
        Image.fromarray(framed(face, source, angle, CUTOUT_SIDE)).save(file, suffix, **ENCODINGS[suffix])
        return Response(file.getvalue(), media_type=f"image/{suffix}", headers=headers)

    return await (api.run_queued(request, "originals", cut) if original else run_in_threadpool(cut))


@router.get("/api/arrangements")
def arrangements(workbench: api.CurrentWorkbench) -> list[models.SavedArrangement]:
    """The saved arrangements, newest first."""
    return light_table.standing(workbench)


@router.post("/api/arrangements", status_code=201, dependencies=[Depends(api.require_judge)])
async def save(
    request: Request, workbench: api.CurrentWorkbench, form: models.ArrangementForm
) -> models.SavedArrangement:
    """Save a table under a lasting address."""
    return await api.run_queued(request, "tables", lambda: light_table.save(workbench, form))


@router.delete("/api/arrangements/{id}", dependencies=[Depends(api.require_judge)])
def withdraw(workbench: api.CurrentWorkbench, id: str, by: api.Withdrawer = "") -> models.SavedArrangement:
    """Withdraw an arrangement, and the verdicts that it gave. Its address still opens, and says so."""
    return light_table.withdraw(workbench, id, by)
