"""What people say about pairs of leaves."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

MAX_NAME, MAX_NOTE = 100, 2000


LeafName = tuple[str, str]  # a shelfmark and one of its leaves


PairName = tuple[LeafName, LeafName]


Saying = Literal["same manuscript", "same scribe", "unsure", "no"]


def _one_line(text: object) -> object:
    """A control character would make the exported table unreadable."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text).strip() if isinstance(text, str) else text


class Judgement(BaseModel):
    shelfmark_a: str = Field(min_length=1)
    leaf_a: str = Field(min_length=1)
    shelfmark_b: str = Field(min_length=1)
    leaf_b: str = Field(min_length=1)
    verdict: Saying
    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME), BeforeValidator(_one_line)]
    note: Annotated[str, Field(max_length=MAX_NOTE), BeforeValidator(_one_line)] = ""


class Verdict(Judgement):
    id: int
    date: str
    disputed: bool = Field(
        default=False, description="Set in the list of all verdicts, if others contradict it."
    )

    @property
    def pair(self) -> PairName:
        return (self.shelfmark_a, self.leaf_a), (self.shelfmark_b, self.leaf_b)
