"""The JSON API's models for browsing and for changes. Their names and fields are public."""

from typing import Literal

from pydantic import BaseModel, Field

from gdask.results.changes import Kind
from gdask.web.models import Leaf, Page, Review, RunName, Standing


class Holding(BaseModel):
    """A library, a volume, a shelfmark or a leaf, with how much of it is selected."""

    kind: Literal["collection", "library", "volume", "shelfmark", "leaf"]
    name: str
    url: str
    shelfmarks: int = 1
    leaves: int = 1
    cover: Leaf | None = Field(default=None, description="The leaf that is pictured for it.")


class Holdings(BaseModel):
    """A page of what the collection, a library, a volume or a shelfmark holds."""

    trail: list[Holding] = Field(description="From the collection down to what is shown.")
    libraries: int
    volumes: int
    shelfmarks: int
    leaves: int
    holdings: list[Holding]
    narrower: list[Holding] = Field(description="The libraries or volumes with most of a search's finds.")
    page: Page


class JoinChange(BaseModel):
    """What became of a join since the run before."""

    change: Kind
    join: str | None
    earlier_join: str | None
    standing: Standing | None
    review: Review = ""
    added: list[Leaf] = Field(description="The first of the leaves that were not in the earlier join.")
    kept: list[Leaf] = Field(description="The first of those that are in both.")
    left: list[Leaf] = Field(description="The first of those that are only in the earlier join.")
    more_leaves: int
    missing: list[str] = Field(description="Earlier members that the collection no longer compares.")


class JoinChanges(BaseModel):
    """A page of the changes to the joins, with counts over all pages."""

    since: RunName | None = Field(description="None for a store's first run.")
    added_shelfmarks: int
    removed_shelfmarks: int
    counts: dict[Kind, int]
    changes: list[JoinChange]
    page: Page
