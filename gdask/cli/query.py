"""`gdask query`: shows the groups and matches of shelfmarks or of a new photograph."""

import json
from typing import Annotated

import typer

import gdask
from gdask.cli.options import Json, Store

SHOWN_MATCHES = 20


def query(
    store: Store,
    shelfmarks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SHELFMARK]...", help='One, or the known parts of a book: "A + B".'),
    ] = None,
    images: Annotated[
        list[str] | None,
        typer.Option("--image", metavar="FILE", help="A new photograph; repeat for its other side."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"Matches to list: {SHOWN_MATCHES}, or all with --json."),
    ] = None,
    as_json: Json = False,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION",
            help='Keep the matches with "material = paper", "lines = 10..20" or "library != JTS"; may be '
            'repeated. Unknowns are kept, unless you add "material is known".',
        ),
    ] = None,
) -> None:
    """Show a fragment's groups, its ranked matches, and the evidence on the first."""
    from gdask.cli.query_output import print_answer

    top = top if top or as_json else SHOWN_MATCHES
    answer = gdask.open(store).query(*shelfmarks or (), images=images or (), top=top, where=where or ())
    if as_json:
        tables = {
            name: getattr(answer, name).to_dict("records") for name in ("groups", "matches", "evidence")
        }
        print(json.dumps({"query": answer.query, **tables, "notes": answer.notes}))
    else:
        print_answer(answer, bool(where))
