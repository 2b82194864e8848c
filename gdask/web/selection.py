"""The query, filter and page that a URL selects. A view's whole state is in its link."""

from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from gdask.annotations.relations import PairName
from gdask.errors import InputError
from gdask.web.models import Leaf, Page

MAX_SHELFMARKS = 200


class NotFoundError(InputError):
    """The address names something that this run does not hold."""


def link(path: str, **values: Any) -> str:
    """A URL with these parameters, but for the empty ones."""
    stated = {name: "true" if value is True else value for name, value in values.items() if value}
    return f"{path}?{urlencode(stated, doseq=True)}".removesuffix("?")


def table_url(leaves: Sequence[Leaf]) -> str:
    """The URL that lays these leaves on the light table, but for any whose photographs were not read."""
    leaves = [leaf for leaf in leaves if any(side.status in ("ok", "blank") for side in leaf.sides)]
    return link("/table", shelfmark=[each.shelfmark for each in leaves], leaf=[each.leaf for each in leaves])


class Selection(BaseModel):
    """A request's parameters. With no shelfmark, join or photograph, it selects the discoveries."""

    shelfmark: list[str] = Field(
        default=[], max_length=MAX_SHELFMARKS, description="As typed; repeat to merge."
    )
    leaf: str = Field(default="", description="Only this leaf of the shelfmark.")
    join: str = ""
    photograph: str = Field(default="", description="The id that POST /api/photographs gave.")
    members: bool = Field(default=False, description="Compare a join's members, not its candidates.")

    library: str = ""
    column: str = Field(default="", description="A catalogue column; any, if empty.")
    contains: str = Field(
        default="", max_length=300, description="Text that the column must hold, in any case."
    )
    judged: Literal["", "show", "hide"] = Field(
        default="", description="By default only discoveries hide them."
    )
    across: Literal["", "volumes", "libraries"] = ""
    standing: Literal["", "known", "proposed", "built"] = Field(default="", description="Only these joins.")

    page: int = Field(default=1, ge=1)
    all_groups: bool = False

    a: str = Field(
        default="", description="With a_leaf, b and b_leaf, the pair to compare; by default the first."
    )
    a_leaf: str = ""
    b: str = ""
    b_leaf: str = ""

    @property
    def has_query(self) -> bool:
        """Whether it names shelfmarks, a join or a photograph."""
        return bool(self.shelfmark or self.join or self.photograph)

    @property
    def hides_judged(self) -> bool:
        """Whether pairs with a verdict are left out."""
        return self.judged == "hide" or not (self.judged or self.has_query)

    @property
    def filters(self) -> bool:
        """Whether the user has set any filter."""
        return bool(self.library or self.contains or self.across or self.standing) or self.judged == "hide"

    def url(self, path: str, **changes: Any) -> str:
        """The URL of this selection at `path`, with some changes and without its pair."""
        values = self.model_dump(exclude={"a", "a_leaf", "b", "b_leaf"}) | changes
        return link(path, **values | {"page": values["page"] > 1 and values["page"]})

    def comparison_url(self, pair: PairName, path: str = "/compare") -> str:
        """The URL that compares a pair within this selection."""
        (a, a_leaf), (b, b_leaf) = pair
        return self.url(path, a=a, a_leaf=a_leaf, b=b, b_leaf=b_leaf)

    def filter_mask(self, details: pd.DataFrame) -> np.ndarray:
        """Which of these leaves pass the filters by library and by text."""
        if self.column and self.column not in details:
            raise InputError(f'The catalogue has no column "{self.column}".')
        passes = np.ones(len(details), bool)
        if self.library:
            passes &= (details["library"] == self.library).to_numpy()
        if text := self.contains.strip():
            columns = [self.column] if self.column else details.columns.drop("leaf")
            passes &= np.any([details[name].str.contains(text, False, regex=False) for name in columns], 0)
        return passes


def paged(total: int, number: int, size: int) -> tuple[slice, Page]:
    """The rows of one page. A page past the end is the last, since a queue shrinks as it is judged."""
    pages = max(-(-total // size), 1)
    number = min(number, pages)
    return slice((number - 1) * size, number * size), Page(number=number, pages=pages, total=total)
