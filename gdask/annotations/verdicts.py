"""The models of a verdict. Their names and fields are part of the workbench's JSON API."""

import re
import unicodedata
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from gdask.annotations.relations import PairName, Relation, VerdictKind

MAX_NAME, MAX_NOTE = 100, 2000


def one_line(text: object) -> object:
    """Text without control characters, which would make an exported table unreadable."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text).strip() if isinstance(text, str) else text


def person(name: str) -> str:
    """What a name has in common with its spellings in other cases and spacings."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Judgement(BaseModel):
    """What a person says of two leaves, before it is recorded."""

    shelfmark_a: str = Field(min_length=1)
    leaf_a: str = Field(min_length=1)
    shelfmark_b: str = Field(min_length=1)
    leaf_b: str = Field(min_length=1)
    verdict: VerdictKind
    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME), BeforeValidator(one_line)]
    note: Annotated[str, Field(max_length=MAX_NOTE), BeforeValidator(one_line)] = ""

    @property
    def pair(self) -> PairName:
        """The two leaves."""
        return (self.shelfmark_a, self.leaf_a), (self.shelfmark_b, self.leaf_b)


class Verdict(Judgement):
    """A recorded judgement."""

    id: int
    date: str
    disputed: bool = Field(
        default=False, description="Set on a new verdict and in the list of all, if others contradict it."
    )
    unmatched: bool = Field(
        default=False, description="The run lacks one of its leaves, so it keeps the names that it was given."
    )
    arrangement: str | None = Field(
        default=None, description="For a physical join, the light table's arrangement in which they fit."
    )

    def relation(self) -> Relation:
        """The verdict in the model that it shares with known joins."""
        note = f"A physical join: they fit. {self.note}".strip() if self.arrangement else self.note
        if self.unmatched:
            note = f'Judged "{self.verdict}", but a leaf is no longer in the collection. {note}'.strip()
            return Relation(self.pair, "unmatched", self.name, self.date, row=self.id, note=note)
        return Relation(self.pair, self.verdict, self.name, self.date, row=self.id, note=note)
