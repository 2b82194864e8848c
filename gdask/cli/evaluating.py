"""The commands that measure gdask against known joins."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gdask.cli.options import Json, Scheduler, Store, Workers
from gdask.errors import InputError

if TYPE_CHECKING:
    from gdask.evaluation.report import Report

Joins = Annotated[str, typer.Argument(metavar="JOINS", help="A table of known joins.")]
Folder = Annotated[
    Path | None, typer.Option("--report", metavar="DIR", help="Write the tables and plots into this folder.")
]


def evaluate(store: Store, joins: Joins, as_json: Json = False, folder: Folder = None) -> None:
    """Measure how well the current results find these joins."""
    from gdask.evaluation import evaluate

    _present(lambda: evaluate.evaluate(store, joins), as_json, folder)


def benchmark(
    store: Store,
    joins: Joins,
    as_json: Json = False,
    folder: Folder = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Cross-validate the papers' methods and the default.

    What is missing is prepared from the store's source. The current results are left alone.
    """
    from gdask.cli.progress import Display
    from gdask.evaluation import benchmark

    if workers and scheduler:
        raise InputError("Give --workers or --scheduler, not both.")

    def measure() -> "Report":
        with Display() as display:
            return benchmark.benchmark(store, joins, scheduler, workers, display)

    _present(measure, as_json, folder)


def _present(measure: Callable[[], "Report"], as_json: bool, folder: Path | None) -> None:
    from gdask.cli.printing import print_table, say, show
    from gdask.evaluation.report import writing_into

    if folder:
        with writing_into(folder):  # A folder that cannot be made is refused before the work.
            pass
    report = measure()
    for note in report.notes:
        say(note)
    if as_json:
        print(report.json())
    else:
        show(report.title + (" (joins used in training)" if report.warning else ""))
        for title, table in report.tables.items():
            show(f"\n{title}")
            print_table(list(table), table.to_numpy().tolist(), numeric=range(1, table.shape[1]))
    if folder:
        report.write(folder)
        say(f"Wrote {folder / 'report.html'}.")
    if report.warning:
        say(f"\n{report.warning}")
