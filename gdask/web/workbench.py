"""The state that all requests share: one run, its verdicts and the uploaded photographs."""

from gdask.annotations.verdict_file import VerdictFile
from gdask.light_table.pieces import Pieces
from gdask.light_table.table import Tables
from gdask.web.join_index import JoinIndex
from gdask.web.models import Explanation
from gdask.web.run_index import RunIndex
from gdask.web.uploads import Uploads
from gdask.web.verdict_index import VerdictIndex


class Workbench:
    """One run's index, verdicts, joins, uploads and light tables.

    It is replaced whole when the store has a new run, so that a request never sees two.
    """

    def __init__(self, run_index: RunIndex, verdict_file: VerdictFile) -> None:
        self.run_index = run_index
        self.uploads, self.verdicts = Uploads(run_index.reader), VerdictIndex(run_index, verdict_file)
        self.joins = JoinIndex(run_index, self.verdicts)
        self.explanations: dict[tuple[str, int, int], Explanation] = {}  # by upload and pair
        self.tables = Tables(Pieces(run_index.reader, run_index.sides), verdict_file)
