"""The routes of one join: its page, the changes to it, and its downloads."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from gdask.annotations.join_edits import standing_edits
from gdask.annotations.verdict_file import now
from gdask.catalogue.names.shelfmarks import MAX_TYPED
from gdask.web import join_editing
from gdask.web import join_models as models
from gdask.web.models import Leaf
from gdask.web.request_context import RequestContext
from gdask.web.routes import api, files, pages
from gdask.web.selection import Selection, link
from gdask.web.views import iiif_manifest, join_report, join_view, spreadsheets
from gdask.web.views.join_members import named_leaves
from gdask.web.workbench import Workbench

JUDGES = [Depends(api.require_judge)]

router = APIRouter()


def _answer(workbench: Workbench, join: str) -> models.JoinAnswer:
    return api.join(RequestContext(workbench, Selection(join=join)))


def _address(workbench: Workbench, id: str) -> models.JoinAddress:
    id = join.id if (join := workbench.joins.find(id).join) else id
    return models.JoinAddress(id=id, url=link("/join", join=id))


@router.get("/join", include_in_schema=False)
def page(request: Request, context: api.Context) -> Response:
    if context.selection.join and not (found := context.found).join:
        last = standing_edits(found.edits)[-1:]
        return pages.render(
            request,
            "former_join",
            id=context.selection.join,
            built=last[0].outcome if last else None,
            former=named_leaves(context.workbench, found.former),
            changes=join_view.history(found.edits),
        )
    return pages.answer_page(request, "join", context, api.join(context))


@router.get("/api/leaves")
def leaves(
    workbench: api.CurrentWorkbench, shelfmark: Annotated[str, Query(max_length=MAX_TYPED)]
) -> list[Leaf]:
    """The leaves of a typed shelfmark, blank ones too."""
    workbench.joins.refresh()
    return workbench.run_index.leaves_of([workbench.run_index.find_shelfmark(shelfmark)])


@router.post("/api/joins", dependencies=JUDGES)
def start(workbench: api.CurrentWorkbench, form: models.NewJoin) -> models.JoinAddress:
    """Join a shelfmark to a leaf: within that leaf's join, or in a new one."""
    return _address(workbench, join_editing.start(workbench, form))


@router.patch("/api/joins/{join}", dependencies=JUDGES)
def describe(workbench: api.CurrentWorkbench, join: str, form: models.Description) -> models.JoinAddress:
    """Set a join's title, note or order."""
    return _address(workbench, join_editing.describe(workbench, join, form))


@router.post("/api/joins/{join}/members", dependencies=JUDGES)
def add(workbench: api.CurrentWorkbench, join: str, form: models.NewMember) -> models.JoinAddress:
    """Add a shelfmark, with the verdict that it and one member are of one manuscript."""
    return _address(workbench, join_editing.add(workbench, join, form))


@router.post("/api/joins/{join}/removals", dependencies=JUDGES)
def remove(workbench: api.CurrentWorkbench, join: str, form: models.Removal) -> models.JoinAddress:
    """Remove a member, with a verdict on it and each of the others."""
    return _address(workbench, join_editing.remove(workbench, join, form))


@router.post("/api/joins/{join}/confirmations", dependencies=JUDGES)
def confirm(workbench: api.CurrentWorkbench, join: str, form: models.Confirmation) -> models.JoinAddress:
    """Judge each of a join's links to be of one manuscript."""
    return _address(workbench, join_editing.confirm(workbench, join, form))


@router.delete("/api/joins/{join}/changes/{id}", dependencies=JUDGES)
def undo(
    workbench: api.CurrentWorkbench,
    join: str,
    id: Annotated[int, Path(ge=1)],
    by: Annotated[models.Name, Query()],
) -> models.JoinAddress:
    """Undo a join's last change, and withdraw the verdicts that it gave."""
    return _address(workbench, join_editing.undo(workbench, join, id, by))


@router.get("/joins/{join}/members.{suffix}", response_class=Response)
def members(workbench: api.CurrentWorkbench, join: str, suffix: files.Suffix) -> Response:
    """A join's members in order, with who confirmed each, their catalogue data and credits."""
    answer = _answer(workbench, join)
    return files.sheet(spreadsheets.join_sheet(workbench.run_index, answer), answer.id, suffix, answer.run.id)


@router.get("/joins/{join}/manifest.json", response_class=Response)
def manifest(request: Request, workbench: api.CurrentWorkbench, join: str) -> Response:
    """A join as a IIIF Presentation 3 manifest."""
    site = str(request.base_url).rstrip("/")
    document = iiif_manifest.manifest(workbench.run_index, _answer(workbench, join), site)
    return JSONResponse(document, media_type=iiif_manifest.MEDIA_TYPE)


@router.get("/joins/{join}/report.html", response_class=Response)
def report(request: Request, workbench: api.CurrentWorkbench, join: str) -> Response:
    """A report for the libraries that hold a join's leaves: one file, with its pictures."""
    answer = _answer(workbench, join)
    is_public = request.app.state.policy.published
    html = pages.templates.get_template("join_report.html").render(
        join=answer,
        libraries=join_report.by_library(answer),
        pictures=join_report.pictures(workbench.run_index, answer),
        address=str(request.base_url).rstrip("/") + link("/join", join=answer.id) if is_public else "",
        today=now(),
    )
    return HTMLResponse(
        html, headers={"Content-Disposition": f'attachment; filename="{answer.id}-report.html"'}
    )
