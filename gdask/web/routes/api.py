"""The JSON API. Each page shows what one of these functions returns."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, TypeVar

import anyio
import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, UploadFile
from fastapi.security import HTTPBearer
from pydantic import BeforeValidator

from gdask.annotations.disputes import with_disputes
from gdask.annotations.verdicts import MAX_NAME, Judgement, Verdict, one_line
from gdask.catalogue.names.shelfmarks import MAX_TYPED
from gdask.errors import InputError
from gdask.web import models
from gdask.web.correction_models import ContactSheet, CorrectionForm, PreparedPhotograph
from gdask.web.join_models import JoinAnswer
from gdask.web.request_context import RequestContext
from gdask.web.runs import workbench_for
from gdask.web.selection import Selection, link, paged
from gdask.web.views import comparison_view, fragment_view, join_view, review_queues
from gdask.web.views import contact_sheet as sheet_view
from gdask.web.views import scribes as scribe_view
from gdask.web.views.contact_sheet import Shown
from gdask.web.workbench import Workbench

ROWS_A_PAGE = 100
MAX_WAITING = 16

Result = TypeVar("Result")
router = APIRouter(prefix="/api")


async def _workbench(request: Request) -> Workbench:
    return workbench_for(request)


CurrentWorkbench = Annotated[Workbench, Depends(_workbench)]
Withdrawer = Annotated[
    str, Query(max_length=MAX_NAME, description="Who withdraws it."), BeforeValidator(one_line)
]
PageNumber = Annotated[int, Query(ge=1)]


def _context(workbench: CurrentWorkbench, selection: Annotated[Selection, Query()]) -> RequestContext:
    return RequestContext(workbench, selection)


Context = Annotated[RequestContext, Depends(_context)]


async def require_judge(
    request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]
) -> None:
    """Refuse a request that may not judge."""
    request.app.state.policy.require_judge(request.headers.get("authorization", ""))


async def run_queued(request: Request, queue: str, work: Callable[[], Result]) -> Result:
    """Run slow work in a thread when its queue has room, so that pages never wait for it.

    The work is dropped if its client has gone by then.
    """
    turns: anyio.Semaphore = request.app.state.queues[queue]
    if turns.statistics().tasks_waiting >= MAX_WAITING:
        raise HTTPException(503, "The workbench is busy. Try again in a moment.")
    async with turns:
        if await request.is_disconnected():
            raise HTTPException(408, "The request was withdrawn.")
        return await anyio.to_thread.run_sync(work)


@router.get("/run")
def run(request: Request) -> models.RunName:
    """The store's current run. Other routes stay on the one before it, if they are given its id as `run`."""
    return request.app.state.workbench.run_index.run


@router.get("/overview")
def overview(workbench: CurrentWorkbench) -> models.Overview:
    """The run, and its counts."""
    return review_queues.overview(workbench)


@router.get("/images")
def images(
    workbench: CurrentWorkbench,
    status: Literal["failed", "blank", "skipped"] = "failed",
    page: PageNumber = 1,
) -> models.Images:
    """Photographs that were set aside, with their reasons."""
    rows = np.flatnonzero(workbench.run_index.images["status"] == status)
    span, shown = paged(len(rows), page, ROWS_A_PAGE)
    records = workbench.run_index.records(rows[span].tolist())
    return models.Images(images=[models.SetAside(**vars(record)) for record in records], page=shown)


@router.get("/contact-sheet")
def contact_sheet(
    workbench: CurrentWorkbench, show: Shown = "doubtful", page: PageNumber = 1
) -> ContactSheet:
    """What the run made of its photographs. The doubtful ones come worst first."""
    return sheet_view.contact_sheet(workbench, show, page)


@router.get("/correction")
def correction(workbench: CurrentWorkbench, image: str) -> PreparedPhotograph:
    """What the run made of one photograph, and its correction."""
    return sheet_view.prepared_photograph(workbench, image)


@router.put("/correction", dependencies=[Depends(require_judge)])
def correct(workbench: CurrentWorkbench, form: CorrectionForm) -> PreparedPhotograph:
    """Replace a photograph's correction. The next run applies it."""
    return sheet_view.correct(workbench, form)


@router.get("/suggestions")
def suggestions(
    workbench: CurrentWorkbench, q: Annotated[str, Query(max_length=MAX_TYPED)] = ""
) -> list[str]:
    """Shelfmarks for what has been typed so far, whatever its case, spacing and punctuation."""
    return workbench.run_index.reader.index.suggest(q)


@router.get("/fragment")
def fragment(context: Context) -> models.Answer:
    """Groups and matches for one or more shelfmarks, or for an uploaded photograph."""
    if not (context.shelfmarks or context.upload):
        raise InputError("Name a shelfmark.")
    return fragment_view.answer(context)


@router.get("/join")
def join(context: Context) -> JoinAnswer:
    """A join's members, and the candidates ranked against all of them."""
    if not context.selection.join:
        raise InputError("Name a join.")
    return join_view.join_answer(context)


@router.get("/discoveries")
def discoveries(context: Context) -> models.Discoveries:
    """The collection's best pairs that are not known."""
    return review_queues.discoveries(context)


@router.get("/joins")
def joins(context: Context) -> models.Joins:
    """The collection's joins, strongest first."""
    return review_queues.joins(context)


@router.get("/scribes")
def scribes(workbench: CurrentWorkbench, page: PageNumber = 1) -> models.Scribes:
    """The scribes who seem to have written several manuscripts."""
    return scribe_view.scribes(workbench, page)


@router.get("/scribe")
def scribe(workbench: CurrentWorkbench, scribe: str, page: PageNumber = 1) -> models.Scribe:
    """The manuscripts that seem to be in one scribe's hand."""
    return scribe_view.scribe(workbench, scribe, page)


@router.get("/comparison")
def comparison(context: Context) -> models.Comparison:
    """One pair of the selected list, the evidence on it, and how its photographs lie."""
    return comparison_view.comparison(context)


@router.get("/explanation")
async def explanation(request: Request, context: Context) -> models.Explanation:
    """The places on `a` and `b` that add most to their score."""
    work = partial(comparison_view.explanation, context)
    return comparison_view.kept_explanation(context) or await run_queued(request, "explanations", work)


@router.post("/photographs", status_code=201)
async def photographs(
    request: Request, workbench: CurrentWorkbench, files: list[UploadFile]
) -> dict[str, str]:
    """Search with a photograph, or with both sides of one fragment. Gives its `photograph` id and `url`."""
    named = [(file.filename or "photograph", file.file) for file in files]
    key = await run_queued(request, "uploads", partial(workbench.uploads.add, named))
    return {"photograph": key, "url": link("/fragment", photograph=key)}


@router.get("/verdicts")
def verdicts(
    workbench: CurrentWorkbench, page: PageNumber = 1, disputed: bool = False, unmatched: bool = False
) -> models.VerdictList:
    """The verdicts in force, newest first: all, or only the disputed or the unmatched ones."""
    everything = with_disputes(workbench.verdicts.all())[::-1]
    chosen = (each for each in everything if (disputed and each.disputed) or (unmatched and each.unmatched))
    listed = list(chosen) if disputed or unmatched else everything
    span, shown = paged(len(listed), page, ROWS_A_PAGE)
    return models.VerdictList(
        verdicts=listed[span],
        disputed=sum(each.disputed for each in everything),
        unmatched=sum(each.unmatched for each in everything),
        page=shown,
    )


@router.post("/verdicts", status_code=201, dependencies=[Depends(require_judge)])
def judge(workbench: CurrentWorkbench, judgement: Judgement) -> Verdict:
    """Record a verdict on two leaves, named as catalogued. It replaces that person's last on the pair."""
    verdict = workbench.verdicts.add(judgement)
    return next((each for each in with_disputes(workbench.verdicts.all()) if each.id == verdict.id), verdict)


@router.delete("/verdicts/{id}", dependencies=[Depends(require_judge)])
def withdraw(
    workbench: CurrentWorkbench,
    id: Annotated[int, Path(ge=1, lt=2**63)],
    earlier: bool = False,
    by: Withdrawer = "",
) -> Verdict:
    """Undo a verdict. The one that it replaced stands again, unless the `earlier` ones are withdrawn too."""
    return workbench.verdicts.withdraw(id, by, earlier)
