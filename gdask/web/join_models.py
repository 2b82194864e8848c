"""The JSON API's models of a join and of the changes to one. Their names and fields are public."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from gdask.annotations.verdicts import MAX_NAME, MAX_NOTE, Verdict, one_line
from gdask.catalogue.names.shelfmarks import MAX_TYPED
from gdask.web.models import Answer, Leaf, Pair, Review, Standing

MAX_TITLE, MAX_JOIN_NOTE = 200, 10_000
Basis = Literal["confirmed", "known", "added", "unconfirmed", "disputed", "rejected"]


def _lines(text: object) -> object:
    """Text without control characters, but for its line breaks."""
    if not isinstance(text, str):
        return text
    return "\n".join(str(one_line(line)) for line in re.split(r"\r\n?|\n", text)).strip()


Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), BeforeValidator(one_line)]
Note = Annotated[str, Field(max_length=MAX_NOTE), BeforeValidator(one_line)]


class LeafReference(BaseModel):
    """A shelfmark as typed, and its leaf if it has several."""

    shelfmark: Annotated[str, Field(min_length=1, max_length=MAX_TYPED), BeforeValidator(one_line)]
    leaf: Annotated[str, Field(max_length=MAX_NOTE), BeforeValidator(one_line)] = ""


class Signed(BaseModel):
    """Who changes a join."""

    name: Name
    version: str = Field(default="", description="If given, the change is refused unless it is the join's.")


class NewMember(Signed, LeafReference):
    """A shelfmark to add to a join."""

    partner: LeafReference | None = Field(
        default=None, description="The member that it is judged to join; by default the one most like it."
    )
    elsewhere: bool = Field(default=False, description="Accept a shelfmark that the collection lacks.")
    note: Note = ""


class NewJoin(NewMember):
    """A shelfmark to join to a leaf of the collection."""

    partner: LeafReference


class Removal(Signed, LeafReference):
    """A member to take out of a join, and the verdict on it and each of the others."""

    verdict: Literal["no", "same scribe", "unsure"] = "no"
    note: Note = ""


class Confirmation(Signed):
    """A scholar's word that all of a join's leaves are of one manuscript."""

    note: Note = ""


class Description(Signed):
    """A join's title, note or order. What is left out stays as it is."""

    title: Annotated[str, Field(max_length=MAX_TITLE), BeforeValidator(one_line)] | None = None
    note: Annotated[str, Field(max_length=MAX_JOIN_NOTE), BeforeValidator(_lines)] | None = None
    order: list[LeafReference] = Field(default=[], description="Members that it leaves out come last.")


class JoinAddress(BaseModel):
    """Where a join is after a change."""

    id: str
    url: str


class JoinMember(BaseModel):
    """A member of a join, and on whose word it is one."""

    shelfmark: str
    leaf: str
    title: str
    held: Leaf | None = Field(description="None if the collection lacks it.")
    basis: Basis
    confirmed_by: list[str]
    sources: list[str] = Field(description="Of the known joins that name it.")
    statement: str = Field(description="All of that in words.")


class NamedLeaf(BaseModel):
    """A leaf or a shelfmark, and the join that it is in now."""

    title: str
    url: str | None = Field(description="None if the collection lacks it.")
    join: str | None


class HistoryEntry(BaseModel):
    """An entry in a join's history."""

    id: int
    name: str
    date: str
    what: str
    note: str = Field(description="The join's note, if this changed it.")
    undone: bool


class KnownJoin(BaseModel):
    """What one source says that a leaf joins."""

    source: str
    partners: list[NamedLeaf]
    overruled_by: list[str]


class JoinAnswer(Answer):
    """A join's members, and the candidates ranked against them all."""

    id: str = Field(description="Its present address, which may differ from the one asked for.")
    standing: Standing
    review: Review = ""
    links: list[Pair] = Field(description="The fewest and strongest pairs that hold its members together.")
    fits: list[Pair] = Field(default=[], description="The other pairs of members whose edges seem to fit.")
    weakest: Pair | None = Field(
        description="Of the links: the contested, else the unconfirmed, least likely."
    )
    join_title: str
    note: str
    members: list[JoinMember] = Field(description="In order, with those that cannot be compared.")
    grounds: list[str] = Field(description="What is known, confirmed or contested, and by whom.")
    verdicts: list[Verdict] = Field(description="All those among its members.")
    suggested: list[Leaf] = Field(description="Further leaves that the run proposes for a built join.")
    former: list[NamedLeaf] = Field(description="The members that an old address stood for.")
    changes: list[HistoryEntry] = Field(description="Newest first.")
    version: str
