"""The routes that serve pictures and spreadsheets."""

from typing import Annotated, Literal

import pandas as pd
from fastapi import APIRouter, Query, Request, Response

from gdask.errors import UnreadableImageError
from gdask.io.scratch import scratch_folder
from gdask.io.table_writer import write_table
from gdask.web.routes import api
from gdask.web.selection import NotFoundError
from gdask.web.views import spreadsheets
from gdask.web.views.contact_sheet import corrections_table, ink_sample
from gdask.web.views.photo_view import enlarged_preview, original_of, preview_of, singled_out

TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
CACHED = {"Cache-Control": "private, max-age=86400"}
Suffix = Literal["csv", "xlsx"]
Hand = Annotated[int | None, Query(ge=0, description="Of several leaves on it, the one to single out.")]

router = APIRouter(default_response_class=Response)


@router.get("/pictures/{digest}/preview.jpg")
def preview(workbench: api.CurrentWorkbench, digest: str, hand: Hand = None) -> Response:
    """The stored preview of a photograph's fragment."""
    run_index, record = workbench.run_index, workbench.run_index.picture(digest)
    jpeg = preview_of(run_index, record).preview
    return _jpeg(jpeg if hand is None else singled_out(run_index, record, hand, jpeg, is_whole=False))


@router.get("/pictures/{digest}/original.jpg")
async def original(
    request: Request,
    workbench: api.CurrentWorkbench,
    digest: str,
    hand: Hand = None,
    or_preview: bool = False,
) -> Response:
    """The whole photograph, read from its source. If that fails, `or_preview` stands in for it."""
    run_index, record = workbench.run_index, workbench.run_index.picture(digest)

    def read() -> bytes:
        jpeg = original_of(run_index, record)
        return jpeg if hand is None else singled_out(run_index, record, hand, jpeg, is_whole=True)

    try:
        return _jpeg(await api.run_queued(request, "originals", read))
    except UnreadableImageError as error:
        if or_preview:
            stand_in = await api.run_queued(request, "originals", lambda: enlarged_preview(run_index, record))
            return Response(stand_in, media_type="image/jpeg")
        raise NotFoundError("The original photograph cannot be reached, or has changed.") from error


@router.get("/pictures/{digest}/ink.jpg")
def ink(workbench: api.CurrentWorkbench, digest: str) -> Response:
    """A sample of the main writing as it is compared: upright, and at the standard size."""
    return _jpeg(ink_sample(workbench.run_index, workbench.run_index.picture(digest)))


@router.get("/photographs/{photograph}/{side}/{kind}.jpg")
def uploaded(
    workbench: api.CurrentWorkbench, photograph: str, side: int, kind: Literal["preview", "original"]
) -> Response:
    """A side of an uploaded photograph."""
    view = dict(enumerate(workbench.uploads[photograph].views)).get(side)
    if not view or not view.original:
        raise NotFoundError(f"The upload has no side {side}.")
    return _jpeg(view.picture.preview if kind == "preview" else view.original())


@router.get("/verdicts.{suffix}")
def verdicts(workbench: api.CurrentWorkbench, suffix: Suffix, known: bool = False) -> Response:
    """A table for `gdask run --joins`. With `known`, it also holds the known joins and their sources."""
    return sheet(spreadsheets.verdict_sheet(workbench, known), "verdicts", suffix, workbench.run_index.run.id)


@router.get("/corrections.{suffix}")
def corrections(workbench: api.CurrentWorkbench, suffix: Suffix) -> Response:
    """The corrections made in the workbench, as a table for `gdask run --corrections`."""
    return sheet(corrections_table(workbench), "corrections", suffix, workbench.run_index.run.id)


@router.get("/shown.{suffix}")
def shown(context: api.Context, suffix: Suffix) -> Response:
    """What the page of a fragment or a join shows for the same selection."""
    answer = api.join(context) if context.selection.join else api.fragment(context)
    return sheet(
        spreadsheets.answer_sheet(context.run_index, answer), f"gdask-{answer.run.id}", suffix, answer.run.id
    )


def _jpeg(content: bytes) -> Response:
    return Response(content, media_type="image/jpeg", headers=CACHED)


def sheet(table: pd.DataFrame, name: str, suffix: str, run: str) -> Response:
    """A table as a download."""
    with scratch_folder("gdask-download-") as folder:
        path = folder / f"sheet.{suffix}"
        write_table([table], str(path), len(table), run)
        headers = {"Content-Disposition": f'attachment; filename="{name}.{suffix}"'}
        return Response(path.read_bytes(), media_type=TYPES[suffix], headers=headers)
