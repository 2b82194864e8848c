"""The commands that read results and photographs."""

import json
from pathlib import Path
from typing import Annotated

import typer

import gdask
from gdask.cli.options import Json, Settings, Store
from gdask.errors import InputError

SHOWN_MATCHES = 20


def query(
    store: Store,
    shelfmarks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SHELFMARK]...", help="One, or all the known parts of a book."),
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
) -> None:
    """Show a fragment's groups, then its ranked matches."""
    from gdask.cli.answers import print_answer

    top = top if top or as_json else SHOWN_MATCHES
    answer = gdask.open(store).query(*shelfmarks or (), images=images or (), top=top)
    if as_json:
        tables = {"groups": answer.groups.to_dict("records"), "matches": answer.matches.to_dict("records")}
        print(json.dumps({"query": answer.query, **tables, "notes": answer.notes}))
    else:
        print_answer(answer)


def export(
    store: Store,
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="images, matches, groups, joins or discoveries.")
    ],
    out: Annotated[str, typer.Argument(metavar="OUT", help="A .csv, .xlsx or .parquet file; - prints CSV.")],
    top: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Keep each query's first matches or groups, or the first discoveries."
        ),
    ] = None,
    across: Annotated[
        str | None, typer.Option(metavar="volumes|libraries", help="Keep the discoveries that cross these.")
    ] = None,
) -> None:
    """Write a table of results."""
    gdask.open(store).export(table, out, top, across)


def inspect(
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="A photograph's path or URL.")],
    out: Annotated[Path, typer.Argument(metavar="OUT.png", help="The picture to write.")],
    store: Annotated[
        str | None,
        typer.Option(
            "--store", metavar="STORE", help="Use this store's settings, and its model for the way up."
        ),
    ] = None,
    config: Settings = None,
) -> None:
    """Draw what each step of preparation makes of one photograph."""
    from gdask.cli.inspection import draw_steps
    from gdask.cli.printing import say
    from gdask.handwriting.way_up import is_upside_down
    from gdask.imaging.prepare import trace
    from gdask.results.photographs import aids_for, read_named
    from gdask.store.location import Location
    from gdask.store.manifest import Manifest
    from gdask.store.segments import arrays_of

    if store and config:
        raise InputError("Give --store or --config, not both.")
    if out.suffix.lower() != ".png":
        raise InputError(f"{out}: the picture's name must end in .png.")
    if out.exists() and Path(image).exists() and out.samefile(image):
        raise InputError(f"{out}: this is the photograph itself. Name another file.")
    run = Manifest.require(Location.of(store)).run if store else None
    settings = (
        gdask.Config.model_validate(run.config) if run else gdask.Config.load(config or "default")
    ).prepare
    pixels = read_named(image).pixels
    steps, upside_down = trace(pixels, settings, aids_for(settings)), None
    if store and run and run.paths.way_up:
        way_up = arrays_of(Location.of(store), run.paths.way_up)
        upside_down = [is_upside_down(writing, way_up) for writing in steps.prepared.writings]
    try:
        draw_steps(pixels, steps, upside_down).savefig(out, format="png")
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}.") from error
    say(f"Wrote {out}.")
