"""The routes of the HTML pages. Each renders what the API gives for the same parameters."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from gdask.annotations.verdicts import MAX_NAME, MAX_NOTE
from gdask.io.locations import is_http
from gdask.light_table.wording import day, percentage
from gdask.results.reliability import reliability_notes
from gdask.results.waterfall import bars, effect
from gdask.web import models
from gdask.web.correction_models import ContactSheet, PreparedPhotograph
from gdask.web.join_models import MAX_JOIN_NOTE, MAX_TITLE
from gdask.web.routes import api
from gdask.web.runs import workbench_for
from gdask.web.security import MAX_UPLOAD_BYTES
from gdask.web.selection import Selection, link, table_url
from gdask.web.views import join_view, light_table
from gdask.web.views.filter_bar import filter_bar
from gdask.web.views.holdings import place_of
from gdask.wording import counted

FAILURES_SHOWN = 10

router = APIRouter(include_in_schema=False)
templates = Environment(
    loader=PackageLoader("gdask.web"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {"percentage": percentage, "day": day, "counted": counted}
templates.filters |= {"grouped": "{:,}".format, "effect": effect, "bars": bars, "notes": reliability_notes}
templates.filters["table_url"] = table_url
templates.globals |= {"filter_bar": filter_bar, "place_of": place_of}
templates.tests["web_address"] = is_http
templates.globals |= {
    "link": link,
    "Selection": Selection,
    "MAX_UPLOAD_BYTES": MAX_UPLOAD_BYTES,
    "MAX_NAME": MAX_NAME,
    "MAX_NOTE": MAX_NOTE,
    "MAX_TITLE": MAX_TITLE,
    "MAX_JOIN_NOTE": MAX_JOIN_NOTE,
}


def render(request: Request, name: str, status: int = 200, **values: Any) -> Response:
    """Render the template `name`, with the values that every page needs."""
    state = request.app.state
    workbench = state.workbench if name == "error" else workbench_for(request)
    common = {"request": request, "policy": state.policy, "run_index": workbench.run_index, "typed": ""}
    # A stored copy would come back stale with the Back button.
    headers = {"Cache-Control": "no-store"}
    return HTMLResponse(templates.get_template(f"{name}.html").render(common | values), status, headers)


@router.get("/")
def home(request: Request, workbench: api.CurrentWorkbench) -> Response:
    failed = api.images(workbench).images[:FAILURES_SHOWN]
    return render(request, "home", overview=api.overview(workbench), failed=failed)


@router.get("/fragment")
def fragment(request: Request, context: api.Context) -> Response:
    answer = api.fragment(context)
    known = join_view.known_joins(context.workbench, answer.leaves)
    join = context.workbench.joins.holding((answer.leaves[0].shelfmark, answer.leaves[0].leaf))
    return answer_page(request, "fragment", context, answer, known=known, join=join)


def answer_page(
    request: Request, name: str, context: api.Context, answer: models.Answer, **values: Any
) -> Response:
    """Render the page of a fragment or of a join."""
    saved = light_table.holding(context.workbench, [(leaf.shelfmark, leaf.leaf) for leaf in answer.leaves])
    return render(request, name, answer=answer, selection=context.selection, saved=saved, **values)


@router.get("/compare")
def compare(request: Request, context: api.Context) -> Response:
    selection: Selection = context.selection
    path = "/join" if selection.join else "/fragment" if selection.has_query else "/discoveries"
    back = selection.url(path, members=False)
    return render(request, "compare", comparison=api.comparison(context), selection=selection, back=back)


@router.get("/discoveries")
def discoveries(request: Request, context: api.Context) -> Response:
    return render(request, "discoveries", queue=api.discoveries(context), selection=context.selection)


@router.get("/joins")
def joins(request: Request, context: api.Context) -> Response:
    return render(request, "joins", queue=api.joins(context), selection=context.selection)


@router.get("/scribes")
def scribes(request: Request, listed: Annotated[models.Scribes, Depends(api.scribes)]) -> Response:
    return render(request, "scribes", listed=listed)


@router.get("/scribe")
def scribe(request: Request, found: Annotated[models.Scribe, Depends(api.scribe)]) -> Response:
    return render(request, "scribe", scribe=found)


@router.get("/verdicts")
def verdicts(
    request: Request,
    workbench: api.CurrentWorkbench,
    listed: Annotated[models.VerdictList, Depends(api.verdicts)],
) -> Response:
    saved, overruled = light_table.standing(workbench), workbench.verdicts.file.withdrawn_by_others()
    return render(
        request,
        "verdicts",
        listed=listed,
        saved=saved,
        overruled=overruled,
        is_empty=workbench.verdicts.file.is_empty(),
    )


@router.get("/images")
def images(request: Request, listed: Annotated[models.Images, Depends(api.images)]) -> Response:
    return render(request, "images", listed=listed, status_asked=request.query_params.get("status", "failed"))


@router.get("/contact-sheet")
def contact_sheet(request: Request, sheet: Annotated[ContactSheet, Depends(api.contact_sheet)]) -> Response:
    return render(request, "contact_sheet", sheet=sheet, show=request.query_params.get("show", "doubtful"))


@router.get("/correction")
def correction(
    request: Request, photograph: Annotated[PreparedPhotograph, Depends(api.correction)]
) -> Response:
    return render(request, "correction", photograph=photograph)
