"""`gdask demo`: draws a synthetic collection and runs it."""

import atexit
import gc
import shlex
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gdask.cli.options import Workers
from gdask.errors import InputError

if TYPE_CHECKING:
    from gdask.api import Results

# The number of leaves of each invented manuscript.
MANUSCRIPTS = (6, 5, 4, 4, 3, 3, 3, 2, 2, 2, 2, *[1] * 12)
# The first manuscripts also have a sheet each, torn into so many pieces.
SHEETS = (3, 2, 2)
MARKER = "SYNTHETIC.txt"
SYNTHETIC = (
    "This collection is synthetic: its scribes, leaves and libraries are invented, and easier than real ones."
)


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where to put it.")] = Path("gdask-demo"),
    workers: Workers = None,
) -> None:
    """Draw a small synthetic collection, and find its joins."""
    from gdask.cli.printing import show
    from gdask.evidence.fit import LIKELY
    from gdask.precompiling import compiling_meanwhile

    atexit.register(gc.freeze)  # Or the interpreter would search every library for garbage as it exits.
    _make_demo_folder(folder)
    show(SYNTHETIC)
    store = folder / "store"
    with compiling_meanwhile():
        results = _draw_and_run(folder, store, workers)

    found = [set(join) for join in results.table("joins").groupby("join", sort=False)["shelfmark"].unique()]
    true = [set(line.split(" + ")) for line in (folder / "joins.csv").read_text().splitlines()[1:]]
    _print_against_truth(found, true)
    fits = results.table("fits")
    for fit in fits[fits["probability"] >= LIKELY].itertuples():
        show(f"The edges of {fit.shelfmark_a} and {fit.shelfmark_b} fit.")
    quoted = shlex.quote(str(store))
    show(f"\nAsk about one leaf:\n  gdask query {quoted} {shlex.quote(min(true[0]))}")
    show(f"See, compare and judge them in a browser:\n  gdask serve {quoted}")


def _draw_and_run(folder: Path, store: Path, workers: int | None) -> "Results":
    from gdask.cli.printing import say
    from gdask.cli.progress import ProgressDisplay
    from gdask.demo.collection import draw_collection
    from gdask.pipeline.run import execute
    from gdask.pipeline.stages.catalogue import Request

    say(f"Drawing {sum(MANUSCRIPTS) + sum(SHEETS)} leaves of {len(MANUSCRIPTS)} manuscripts in {folder}.")
    if not (catalogue := folder / "catalogue.csv").exists():
        draw_collection(folder, MANUSCRIPTS, sheets=SHEETS)
    with ProgressDisplay() as display:
        return execute(Request(str(catalogue)), store, None, workers, display)


def _make_demo_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / MARKER).exists():
            raise InputError(f"{folder}: this folder holds other files. Name a new one: gdask demo FOLDER")
        (folder / MARKER).write_text(SYNTHETIC + "\n")
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Name another folder: gdask demo FOLDER") from error


def _print_against_truth(found: list[set[str]], true: list[set[str]]) -> None:
    from gdask.catalogue.names.shelfmarks import in_natural_order
    from gdask.cli.printing import print_table, show

    def verdict(join: set[str]) -> str:
        whole = next((each for each in true if join <= each), None)
        if whole is None:
            return "mixes manuscripts"
        return "right" if whole == join else f"lacks {', '.join(in_natural_order(whole - join))}"

    rows = [(" + ".join(in_natural_order(join)), verdict(join)) for join in found]
    missed = [join for join in true if all(len(join & each) < 2 for each in found)]
    show()
    print_table(
        ("join", "against the truth"), rows + [(" + ".join(in_natural_order(j)), "missed") for j in missed]
    )
    ours, theirs = (
        {pair for join in joins for pair in combinations(sorted(join), 2)} for joins in (found, true)
    )
    show(
        f"\nFound {len(ours & theirs)} of the {len(theirs)} true pairs, and {len(ours - theirs)} false ones."
    )
