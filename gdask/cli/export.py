"""`gdask export`: writes a table of results."""

from typing import Annotated

import typer

import gdask
from gdask.cli.options import Store


def export(
    store: Store,
    table: Annotated[
        str,
        typer.Argument(
            metavar="TABLE",
            help="images, pieces, matches, evidence, groups, fits, joins, scribes, discoveries or changes.",
        ),
    ],
    out: Annotated[str, typer.Argument(metavar="OUT", help="A .csv, .xlsx or .parquet file; - prints CSV.")],
    top: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Keep each query's first matches or groups, or the first fits or discoveries.",
        ),
    ] = None,
    across: Annotated[
        str | None, typer.Option(metavar="volumes|libraries", help="Keep the discoveries that cross these.")
    ] = None,
) -> None:
    """Write a table of results."""
    gdask.open(store).export(table, out, top, across)
