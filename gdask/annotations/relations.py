"""The one model of what people say about leaves, whether in a table of known joins or as a verdict."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from gdask.section import Section

# A shelfmark and one of its leaves. In a relation, the leaf is "" where only the shelfmark was stated.
LeafName = tuple[str, str]
PairName = tuple[LeafName, LeafName]

VerdictKind = Literal["same manuscript", "same scribe", "unsure", "no"]
# "unmatched" marks an exported verdict whose leaves the collection no longer has.
RelationKind = Literal[VerdictKind, "unmatched"]
# Either says that two leaves are not of one manuscript.
PARTING = ("no", "same scribe")


@dataclass(frozen=True, slots=True)
class Relation:
    """One statement about two or more leaves. All but "unsure" and "unmatched" constrain a run."""

    leaves: tuple[LeafName, ...]
    kind: RelationKind = "same manuscript"
    who: str = ""
    when: str = ""
    source: str = ""  # the name of the file that it came from
    row: int = 0  # in that file
    note: str = ""
    citation: str = ""  # where it was published, if that file says

    @property
    def cited(self) -> str:
        """On whose word it is known, as a page gives it."""
        return self.citation or f"{self.source}, row {self.row}" + f" ({self.who})" * bool(self.who)


class PhotographId(NamedTuple):
    """The name, URL and digest by which a photograph is recognised in another run."""

    image: str
    url: str
    digest: str  # of its pixels; "" where another image has the same


class Anchor(NamedTuple):
    """A name, and the photographs that it stood for when it was used. They outlast a renaming."""

    name: LeafName
    photographs: tuple[PhotographId, ...]


class RelationList(Section):
    """The relations that a run is given, as they were stated. The store remembers them for a rerun."""

    file: str = ""
    # Each table's name, and where a rerun reads it again; "" for a pipe.
    places: tuple[tuple[str, str], ...] = ()
    relations: tuple[Relation, ...] = ()
    # How many pairs were left out as "unsure" or not yet judged.
    undecided: int = 0
    # Rows that name fewer than two shelfmarks, perhaps for want of a plus sign.
    lone_rows: tuple[int | str, ...] = ()
    # What each stated name was last found to stand for. None in a store of format 1, which did not say.
    anchors: tuple[tuple[LeafName, Anchor], ...] | None = ()


def leaf_title(name: LeafName) -> str:
    """A leaf's name as a message gives it."""
    shelfmark, leaf = name
    return f"{shelfmark}, leaf {leaf}" if leaf else shelfmark
