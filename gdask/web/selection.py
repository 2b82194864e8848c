"""The query, filter and page that a URL selects. A view's whole state is in its link."""

from collections.abc import Sequence
from typing import Any, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field

from gdask.annotations.relations import PairName
from gdask.catalogue.names.shelfmarks import MAX_TYPED
from gdask.errors import InputError
from gdask.results.conditions import Condition
from gdask.results.leaf_filter import ANY, LeafFilter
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


class Conditions(BaseModel):
    """The parameters that every filtered list takes."""

    where: list[str] = Field(
        default=[],
        description='A condition, such as "material = paper" or "lines = 10..20"; may be repeated.',
    )
    page: int = Field(default=1, ge=1)

    def url(self, path: str, **changes: Any) -> str:
        """The URL of this selection at `path`, with some changes and without its pair."""
        values = self.model_dump(exclude={"a", "a_leaf", "b", "b_leaf"}) | changes
        return link(path, **values | {"page": values["page"] > 1 and values["page"]})


class Shelf(Conditions):
    """The part of the collection to browse."""

    library: str = Field(default="", max_length=MAX_TYPED, description='"-" for those that name none.')
    volume: str = Field(default="", max_length=MAX_TYPED, description='"-" for those that are in none.')
    q: str = Field(default="", max_length=MAX_TYPED, description="Some of a shelfmark's words and numbers.")
    shelfmark: str = Field(default="", description="Gives its leaves; only `page` then counts.")


class Filter(Conditions):
    """Conditions, and the shorthands for two of them. Those leave the unknowns out."""

    library: str = ""
    column: str = Field(default="", description="A catalogue column; any, if empty.")
    contains: str = Field(
        default="", max_length=300, description="Text that the column must hold, in any case."
    )

    @property
    def narrows(self) -> bool:
        """Whether it has any condition."""
        return bool(self.library or self.contains or self.where)

    def conditions(self, leaf_filter: LeafFilter) -> list[Condition]:
        """All of them, parsed."""
        if self.column not in ("", "leaf", *leaf_filter.columns):
            raise InputError(f'The catalogue has no column "{self.column}".')
        shorthands = (
            Condition("library", "is", (self.library,), keeps_unknown=False),
            Condition(self.column or ANY, "contains", (self.contains.strip(),), keeps_unknown=False),
        )
        return [each for each in shorthands if any(each.values)] + leaf_filter.parse(self.where)


class ChangeFilter(Filter):
    """The changes to list."""

    change: Literal["", "new", "grown", "parted", "gone"] = ""


class Selection(Filter):
    """A request's parameters. With no shelfmark, join or photograph, it selects the discoveries."""

    shelfmark: list[str] = Field(
        default=[], max_length=MAX_SHELFMARKS, description="As typed; repeat to merge."
    )
    leaf: str = Field(default="", description="Only this leaf of the shelfmark.")
    join: str = ""
    photograph: str = Field(default="", description="The id that POST /api/photographs gave.")
    members: bool = Field(default=False, description="Compare a join's members, not its candidates.")

    judged: Literal["", "show", "hide"] = Field(
        default="", description="By default only discoveries hide them."
    )
    across: Literal["", "volumes", "libraries"] = ""
    standing: Literal["", "known", "proposed", "built"] = Field(default="", description="Only these joins.")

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
        return bool(self.narrows or self.across or self.standing) or self.judged == "hide"

    def comparison_url(self, pair: PairName, path: str = "/compare") -> str:
        """The URL that compares a pair within this selection."""
        (a, a_leaf), (b, b_leaf) = pair
        return self.url(path, a=a, a_leaf=a_leaf, b=b, b_leaf=b_leaf)


def paged(total: int, number: int, size: int) -> tuple[slice, Page]:
    """The rows of one page. A page past the end is the last, since a queue shrinks as it is judged."""
    pages = max(-(-total // size), 1)
    number = min(number, pages)
    return slice((number - 1) * size, number * size), Page(number=number, pages=pages, total=total)
