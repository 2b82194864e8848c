"""The workbench as an application, which follows its store from run to run."""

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
from gdask.web.routes import api, files, pages
from gdask.web.run_index import RunIndex
from gdask.web.security import Guard, Policy
from gdask.web.selection import NotFoundError
from gdask.web.workbench import Workbench

FOLLOW_SECONDS = 10
# How many of each kind of slow work go on at once. A library's server is asked for two pictures at most.
QUEUES = {"originals": 2, "explanations": 1, "uploads": 1}

log = logging.getLogger(__name__)


def create_app(location: Location, verdicts: Path, policy: Policy) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(
        title="gdask workbench", version=version("gdask"), docs_url=None, redoc_url=None, lifespan=_following
    )
    app.state.bench = Workbench(RunIndex(location), VerdictFile(verdicts, not policy.read_only))
    app.state.policy = policy
    app.state.queues = {name: anyio.Semaphore(size) for name, size in QUEUES.items()}
    for router in (api.router, files.router, pages.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("gdask.web", "static")]))
    app.add_middleware(Guard, policy=policy)
    for kind in (GdaskError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def follow(app: FastAPI) -> None:
    """Take up the store's current run, if it is a new one."""
    bench: Workbench = app.state.bench
    reader = bench.holdings.reader
    try:
        notice = JsonFile(reader.location, CURRENT).read()
        if notice and notice["manifest"] != reader.manifest.segment.path:
            app.state.bench = Workbench(RunIndex(reader.location), bench.verdicts.file)
            if note := unmatched_note(app.state.bench.verdicts.all()):
                log.warning("%s", note)
    except GdaskError as error:
        log.warning("Still showing run %s: %s", reader.run.id, error)


@asynccontextmanager
async def _following(app: FastAPI) -> AsyncIterator[None]:
    async def keep_following() -> None:
        while True:
            await asyncio.sleep(FOLLOW_SECONDS)
            await asyncio.to_thread(follow, app)

    task = asyncio.create_task(keep_following())
    yield
    task.cancel()


def _explain(request: Request, error: Exception) -> Response:
    status, message, headers = 404 if isinstance(error, NotFoundError) else 400, str(error), None
    state = request.app.state
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, message = 422, " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())
    elif not isinstance(error, InputError) or state.bench.holdings.reader.location.url in message:
        log.error("%s", error)
        # Its message names files, which are no business of the public's.
        status, message = 503, "The workbench cannot reach its data." if state.policy.published else message
    if "text/html" in request.headers.get("accept", "") and not request.url.path.startswith("/api/"):
        return pages.render(request, "error", status, message=message, code=status)
    return JSONResponse({"detail": message}, status, headers)
