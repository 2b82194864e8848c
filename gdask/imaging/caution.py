"""x"""

from typing import NamedTuple


class Caution(NamedTuple):
    reason: str
    doubt: float


WAY_UP = Caution("the writing may be upside down", 0.6)


def caution_for(findings, found, correction):
    return "", 0.0
