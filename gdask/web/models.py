"""The JSON API's response models, which the pages render too. Their names and fields are public."""

from typing import Literal

from pydantic import BaseModel, Field

from gdask.annotations.relations import PairName
from gdask.annotations.verdicts import Verdict
from gdask.store.manifest import Reliability

Standing = Literal["known", "partly known", "proposed"]
# What verdicts make of a join.
Review = Literal["", "confirmed", "partly confirmed", "disputed", "partly rejected", "rejected"]


class RunName(BaseModel):
    """What identifies a run in a citation."""

    id: str
    date: str
    version: str


class Side(BaseModel):
    """One photograph of a leaf."""

    image: str
    label: str
    status: str
    reason: str = ""
    caution: str = Field(default="", description="Why its preparation is in doubt.")
    preview: str | None = Field(
        default=None, description="None if it is unread, or its source allows only links."
    )
    original: str | None = None
    link: str = Field(default="", description="Where the library shows it.")
    credit: str = ""
    rights: str = ""


class Leaf(BaseModel):
    """A leaf with its photographs and catalogue data."""

    shelfmark: str
    leaf: str
    title: str
    url: str
    sides: list[Side]
    library: str = ""
    catalogue: dict[str, str] = {}
    join: str | None = None
    scribe: str | None = Field(
        default=None, description="Given if the scribe seems to have written other books."
    )
    little_writing: bool = False


class Pair(BaseModel):
    """Two leaves with their score and verdicts. Where there is a query, it is `a`."""

    a: Leaf
    b: Leaf
    rank: int | None
    score: float | None = Field(description="None if neither is among the other's stored matches.")
    probability: float | None = Field(description="That they are of one manuscript.")
    same_scribe: float | None = Field(default=None, description="The probability that one scribe wrote both.")
    confidence: str
    known: Literal["", "join", "no join"]
    duplicate: bool
    fit: float | None = Field(default=None, description="The probability that their edges fit, if likely.")
    verdicts: list[Verdict]

    @property
    def names(self) -> PairName:
        return (self.a.shelfmark, self.a.leaf), (self.b.shelfmark, self.b.leaf)


class Group(BaseModel):
    """Candidates that match one another, and usually the query."""

    query: Leaf | None = Field(description="None for a group of candidates that leaves the query out.")
    members: list[Pair]
    hidden: int = Field(description="Members that the filter leaves out.")
    standing: Standing
    review: Review = ""
    join: str | None


class Page(BaseModel):
    """One page's place in a list."""

    number: int
    pages: int
    total: int


class Answer(BaseModel):
    """A query's groups and ranked matches."""

    run: RunName
    title: str
    citation: str
    leaves: list[Leaf]
    more_leaves: list[Leaf] = Field(description="Also searched with, but given without their sides.")
    notes: list[str]
    nothing_likely: bool
    groups: list[Group]
    other_groups: list[Group]
    more_groups: int
    matches: list[Pair]
    page: Page


class Join(BaseModel):
    """The leaves of one known or proposed manuscript."""

    id: str
    standing: Standing
    review: Review = ""
    members: list[Leaf]
    join_title: str = ""
    confirmed_by: list[str] = []
    sources: list[str] = Field(default=[], description="Of the known joins within it.")
    others: list[str] = Field(default=[], description="Its members that are blank or not in the collection.")
    suggested: int = Field(default=0, description="How many further leaves the run proposes for it.")


class Discoveries(BaseModel):
    """A page of the best pairs that are not known joins."""

    pairs: list[Pair]
    page: Page


class Joins(BaseModel):
    """A page of joins."""

    joins: list[Join]
    page: Page


class Manuscript(BaseModel):
    """One of a scribe's books: a join, or a shelfmark's leaves that join nothing."""

    join: str | None
    standing: Standing | None
    review: Review = ""
    members: list[Leaf] = Field(description="The first of its leaves.")
    leaves: int


class Scribe(BaseModel):
    """A page of the manuscripts that seem to be in one hand, largest first."""

    id: str
    manuscripts: list[Manuscript]
    page: Page


class Scribes(BaseModel):
    """A page of the scribes who seem to have written several manuscripts, each with the first of them."""

    scribes: list[Scribe]
    page: Page


class Evidence(BaseModel):
    """One observation on a pair."""

    kind: str
    observed: str
    weight: float = Field(
        description="The log of how much likelier it is for a join. Weights add up to the score."
    )


class Layout(BaseModel):
    """Where the writing lies in a photograph. Lengths are in the pixels of its `original`."""

    size: tuple[int, ...]
    box: tuple[int, ...] = Field(description="The left, top, right and bottom of what the preview shows.")
    angle: float | None = Field(description="Degrees counter-clockwise by which the writing is turned.")
    line_pitch: float | None
    lines: float
    extent: tuple[float, float] | None = Field(description="The fragment's width and height, in lines.")
    pixels_per_mm: float | None = None
    reduction: float = Field(default=1, description="The library's own pixels along one of these.")


class Comparison(BaseModel):
    """One pair, the layout of its photographs, and its neighbours in a list."""

    pair: Pair
    layouts_a: list[Layout | None] = Field(description="One for each side; None where it was not read.")
    layouts_b: list[Layout | None]
    position: int | None
    total: int
    previous: str | None
    next: str | None
    evidence: list[Evidence] = Field(default=[], description="Kept for each leaf's first 20 matches.")


class Spot(BaseModel):
    """A place in a photograph, in the pixels of its `original`."""

    side: int
    x: float
    y: float
    crop: str | None = Field(description="A data: URL; None if the source allows only links.")


class Explanation(BaseModel):
    """The pairs of places that add most to two leaves' score."""

    by_score: bool = Field(description="False if the run's method ties its score to no places.")
    places: list[tuple[Spot, Spot]]


class Overview(BaseModel):
    """A run's counts."""

    run: RunName
    images: dict[str, int]
    shelfmarks: int
    leaves: int
    proposed_joins: int
    known_joins: int
    judged_pairs: int
    doubtful_images: int
    scribes: int = Field(description="How many seem to have written several of the manuscripts.")
    reliability: Reliability | None


class SetAside(BaseModel):
    """A photograph that failed, is blank or was skipped, and why."""

    image: str
    shelfmark: str
    status: str
    reason: str


class Images(BaseModel):
    """A page of the photographs that were set aside."""

    images: list[SetAside]
    page: Page


class VerdictList(BaseModel):
    """A page of verdicts, with counts over all pages."""

    verdicts: list[Verdict]
    disputed: int
    unmatched: int = Field(description="How many name a leaf that this run lacks.")
    page: Page
