"""`gdask evaluate`: measures the results against known joins."""

from gdask.cli.options import Joins, Json, ReportFolder, Store
from gdask.cli.report_output import present_report


def evaluate(store: Store, joins: Joins, as_json: Json = False, folder: ReportFolder = None) -> None:
    """Measure how well the current results find these joins."""
    from gdask.evaluation import evaluate

    present_report(lambda: evaluate.evaluate(store, joins), as_json, folder)
