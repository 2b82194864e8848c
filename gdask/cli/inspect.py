"""`gdask inspect`: draws the steps of preparing one photograph."""

from pathlib import Path
from typing import Annotated

import typer

import gdask
from gdask.cli.options import Settings
from gdask.errors import InputError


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
    from gdask.cli.inspect_figure import draw_steps
    from gdask.cli.printing import say
    from gdask.handwriting.way_up import orient
    from gdask.imaging.prepare import trace
    from gdask.preparation import aids_for, read_named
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
    reading = read_named(image)
    pixels, upside_down = reading.photograph.pixels, None
    steps = trace(pixels, settings, aids_for(settings), detection=reading.detection)
    if store and run and run.paths.way_up:
        way_up = arrays_of(Location.of(store), run.paths.way_up)
        upside_down = [orient(writing, way_up).upside_down for writing in steps.prepared.writings]
    try:
        draw_steps(pixels, steps, upside_down, reading.photograph.reduction).savefig(out, format="png")
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}.") from error
    say(f"Wrote {out}.")
