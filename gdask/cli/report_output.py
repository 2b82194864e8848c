"""Prints and writes the report of `gdask evaluate` or `gdask benchmark`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gdask.evaluation.report import Report


def present_report(measure: Callable[[], "Report"], as_json: bool, folder: Path | None) -> None:
    """Call `measure`, print its report, and write it into `folder` if there is one."""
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
