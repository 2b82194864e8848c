"""`gdask benchmark`: cross-validates the papers' methods and the default."""

from typing import TYPE_CHECKING

from gdask.cli.options import Joins, Json, ReportFolder, Scheduler, Store, Workers
from gdask.cli.report_output import present_report
from gdask.errors import InputError

if TYPE_CHECKING:
    from gdask.evaluation.report import Report


def benchmark(
    store: Store,
    joins: Joins,
    as_json: Json = False,
    folder: ReportFolder = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Cross-validate the papers' methods and the default.

    What is missing is prepared from the store's source. The current results are left alone.
    """
    from gdask.cli.progress import ProgressDisplay
    from gdask.evaluation import benchmark

    if workers and scheduler:
        raise InputError("Give --workers or --scheduler, not both.")

    def measure() -> "Report":
        with ProgressDisplay() as display:
            return benchmark.benchmark(store, joins, scheduler, workers, display)

    present_report(measure, as_json, folder)
