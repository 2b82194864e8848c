"""Builds the workbench's FastAPI application, which switches to each new run of its store."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

import anyio
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from gdask.annotations.current_verdicts import unmatched_note
from gdask.annotations.verdict_file import VerdictFile
from gdask.errors import GdaskError, InputError
from gdask.store.location import Location
from gdask.store.root import CURRENT, JsonFile
from gdask.web.routes import api, browse, files, joins, pages, table
from gdask.web.run_index import RunIndex
from gdask.web.runs import RUN_HEADER, may_keep
from gdask.web.security import Policy, SecurityMiddleware
from gdask.web.selection import NotFoundError
from gdask.web.workbench import Workbench

POLL_SECONDS = 10
# How many of each kind of slow work go on at once. A library's server is asked for two pictures at most.
QUEUES = {"originals": 2, "explanations": 1, "uploads": 1, "tables": 2, "figures": 1}
DAMAGED_ADDRESS = "This address is incomplete or damaged. Check that all of it was copied."
UNFIT_FORM = "That was not recorded: something in it is missing or too long."
UNREACHABLE = "The workbench cannot reach its results or its verdicts. Tell whoever runs this site."
FAILED = "Something went wrong. Try again, and if it lasts, tell whoever runs this site."

log = logging.getLogger(__name__)


def create_app(location: Location, verdicts: Path, policy: Policy) -> FastAPI:
    """The application for the store's current run and the verdicts file."""
    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(
        title="gdask workbench",
        version=version("gdask"),
        docs_url=None,
        redoc_url=None,
        lifespan=_watching_store,
    )
    app.state.workbench = Workbench(RunIndex(location), VerdictFile(verdicts, not policy.read_only))
    app.state.earlier, app.state.policy = None, policy
    app.state.queues = {name: anyio.Semaphore(size) for name, size in QUEUES.items()}
    for router in (api.router, files.router, joins.router, table.router, browse.router, pages.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("gdask.web", "static")]))
    app.add_middleware(SecurityMiddleware, policy=policy)
    for kind in (GdaskError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _error_response)
    return app


def load_current_run(app: FastAPI) -> None:
    """Switch to the store's current run if it is a new one. If it cannot be read, keep the old."""
    workbench: Workbench = app.state.workbench
    reader = workbench.run_index.reader
    try:
        current = JsonFile(reader.location, CURRENT).read()
        if current and current["manifest"] != reader.manifest.segment.path:
            app.state.earlier = None  # So that no more than two runs are ever in memory.
            later = Workbench(RunIndex(reader.location), workbench.verdicts.file)
            app.state.earlier, app.state.workbench = workbench if may_keep(workbench, later) else None, later
            if note := unmatched_note(app.state.workbench.verdicts.all()):
                log.warning("%s", note)
    except GdaskError as error:
        log.warning("Still showing run %s: %s", reader.run.id, error)


@asynccontextmanager
async def _watching_store(app: FastAPI) -> AsyncIterator[None]:
    async def poll() -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(load_current_run, app)

    task = asyncio.create_task(poll())
    yield
    task.cancel()


def _error_response(request: Request, error: Exception) -> Response:
    """An error as a page or as JSON, whichever the client asked for."""
    status, message, headers = 404 if isinstance(error, NotFoundError) else 400, str(error), None
    state = request.app.state
    is_page = "text/html" in request.headers.get("accept", "") and not request.url.path.startswith("/api/")
    # A program is told the details, and a person only what they can do.
    is_person = is_page or RUN_HEADER in request.headers
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, message = 422, " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())
        if is_person:
            message = DAMAGED_ADDRESS if request.method == "GET" else UNFIT_FORM
    elif not isinstance(error, GdaskError):  # The server logs it.
        status, message = 500, FAILED
    elif not isinstance(error, InputError) or state.workbench.run_index.reader.location.url in message:
        log.error("%s", error)
        # Its message names files, which are no business of the public's.
        status, message = 503, UNREACHABLE if state.policy.published or is_person else message
    if is_page:
        return pages.render(request, "error", status, message=message, code=status)
    return JSONResponse({"detail": message}, status, headers)
