"""`gdask assemble`: writes a figure of pieces as they fit."""

from pathlib import Path
from typing import Annotated

import typer

from gdask.cli.options import Store
from gdask.errors import InputError


def assemble(
    store: Store,
    shelfmarks: Annotated[list[str], typer.Argument(metavar="SHELFMARK...", help="The pieces.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A .png, .tif or .pdf file.")],
    percent: Annotated[
        int, typer.Option(min=1, max=100, metavar="N", help="Of the photographs' resolution.")
    ] = 100,
    verdicts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For confirmed fits; by default the store's own.")
    ] = None,
) -> None:
    """Draw pieces as they fit, both sides, with a scale bar and credits."""
    from gdask.annotations.verdict_file import VerdictFile, default_path
    from gdask.cli.printing import say
    from gdask.light_table.figure import FORMATS, render
    from gdask.light_table.page import Page, TooLargeError
    from gdask.light_table.pieces import Pieces
    from gdask.light_table.table import Tables
    from gdask.results.reader import RunReader
    from gdask.store.location import Location
    from gdask.wording import some

    suffix = out.suffix.lower().replace("tiff", "tif").removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(f"{out}: end with the file to write, a .png, .tif or .pdf.")
    if not out.parent.is_dir():
        raise InputError(f"{out}: its folder does not exist.")
    if verdicts and not verdicts.is_file():
        raise InputError(f"{verdicts}: no such file. --verdicts takes the file that `gdask serve` keeps.")
    reader = RunReader(Location.of(store))
    place = verdicts or reader.run.files.get("verdicts") or default_path(reader.location.url)
    pieces = Pieces(reader, reader.manifest.by_leaf(reader.manifest.images))
    typed = [
        part for each in shelfmarks for part in ([each] if reader.index.choices(each) else each.split("+"))
    ]
    names = [name for each in typed for name in pieces.names(each.strip())]
    page = Page(Tables(pieces, VerdictFile(Path(place), writable=False)).open(names), percent)
    try:
        figure, previewed = render(page, suffix)
        out.write_bytes(figure)
    except TooLargeError as error:
        raise InputError(f"{error} Add --percent {error.percent}.") from error
    except OSError as error:
        raise InputError(f"{out}: not written: {error.strerror or error}.") from error
    say(page.paragraphs[0])
    if previewed:
        images = [face.record.image for face in previewed]
        say(
            f"Shown by their previews, since the originals cannot be reached or have changed: {some(images)}."
        )
    if lacking := page.lettering.lacking:
        say(f"No installed font has {''.join(sorted(lacking))}, so the figure gives their numbers.")
    say(f"Wrote {out}, {page.size[0]:,} × {page.size[1]:,} pixels.")
