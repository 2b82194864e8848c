"""`QueryResult`: the answer to a query, as Python programs and notebooks get it."""

from dataclasses import dataclass, field

import pandas as pd

from gdask.results.answers import Answer
from gdask.results.columns import as_frame
from gdask.results.notebook import Subject, as_html
from gdask.results.reader import RunReader


@dataclass(frozen=True, eq=False)
class QueryResult:
    """The answer to a query. `groups`, `matches` and `evidence` have the columns of those tables."""

    query: str
    groups: pd.DataFrame
    matches: pd.DataFrame
    notes: tuple[str, ...] = ()
    evidence: pd.DataFrame = field(default_factory=pd.DataFrame)
    _subject: Subject | None = field(default=None, repr=False)

    def _repr_html_(self) -> str | None:
        """What a notebook shows: the query's pictures, and those of its first matches."""
        return as_html(self._subject, self.query, self.notes, self.matches) if self._subject else None


def query_result(reader: RunReader, answer: Answer) -> QueryResult:
    """The answer with data frames for its tables."""
    groups, matches, evidence = (
        as_frame(reader, each) for each in (answer.groups, answer.matches, answer.evidence)
    )
    subject = Subject(reader.manifest, answer.shelfmarks)
    return QueryResult(answer.query, groups, matches, answer.notes, evidence, subject)
