"""The runs that the workbench serves: the store's current one, and the one before for pages still open."""

from starlette.exceptions import HTTPException
from starlette.requests import Request

from gdask.web.workbench import Workbench

# A page's scripts name its run in this header, and its downloads and pictures in the parameter `run`.
RUN_HEADER = "gdask-run"


def asked_run(request: Request) -> str:
    """The id of the run that a request names, if any."""
    return request.query_params.get("run") or request.headers.get(RUN_HEADER, "")


def workbench_for(request: Request) -> Workbench:
    """The workbench of the run that a request names, or else the current one."""
    state, asked = request.app.state, asked_run(request)
    for workbench in (state.workbench, state.earlier):
        if workbench and asked in ("", workbench.run_index.run.id):
            return workbench
    # A picture is named by its pixels, so a manifest that someone has kept goes on working.
    if request.url.path.startswith("/pictures/"):
        return state.workbench
    raise HTTPException(409, "Newer results have replaced those on this page. Reload it to see them.")


def may_keep(earlier: Workbench, later: Workbench) -> bool:
    """Whether the run before may still be served. It may not, if it shows a picture that is now withheld."""
    withheld = set(later.run_index.images["image"][~later.run_index.is_shown])
    return withheld.isdisjoint(earlier.run_index.images["image"][earlier.run_index.is_shown])
