"""`gdask serve`: starts the workbench."""

import os
from pathlib import Path
from typing import Annotated

import typer

from gdask.cli.options import Store


def serve(
    store: Store,
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="On any but loopback, judging needs GDASK_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    verdicts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default the run's, or else STORE.verdicts.sqlite.")
    ] = None,
) -> None:
    """See, compare and judge the results in a browser."""
    from gdask.cli.printing import say
    from gdask.web import server
    from gdask.web.security import Policy

    names = os.environ.get("GDASK_HOSTS", "").lower().replace(",", " ").split()
    policy = Policy(host, os.environ.get("GDASK_TOKEN", "").strip(), tuple(names))
    server.serve(store, port, verdicts, policy, say)
