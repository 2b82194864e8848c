"""`gdask query`: shows the groups and matches of shelfmarks or of a new photograph."""

import gc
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
    # Collecting garbage while the libraries load would take a tenth of the time.
    gc.disable()
    from gdask.cli.query_output import Printed, print_answer
    from gdask.results.answers import answer
    from gdask.results.columns import as_records
    from gdask.results.reader import RunReader
    from gdask.store.location import Location

    gc.freeze()
    gc.enable()
    top = top if top or as_json else SHOWN_MATCHES
    if shelfmarks and not images and not where:  # The usual query does without pandas, and is twice as quick.
        reader = RunReader(Location.of(store))
        found = answer(reader, shelfmarks, top, lambda candidates: candidates)
        groups, matches, evidence = as_records(reader, found.groups, found.matches, found.evidence)
        printed = Printed(found.query, groups, matches, evidence, found.notes)
    else:
        result = gdask.open(store).query(*shelfmarks or (), images=images or (), top=top, where=where or ())
        groups, matches, evidence = (
            each.to_dict("records") for each in (result.groups, result.matches, result.evidence)
        )
        printed = Printed(result.query, groups, matches, evidence, result.notes)
    if as_json:
        print(json.dumps(printed._asdict()))
    else:
        print_answer(printed, bool(where))
