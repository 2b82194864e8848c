"""Parses the conditions that filter matches, such as `material = paper` or `width = 10..14 cm`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gdask.errors import InputError

MAX_CONDITIONS, MAX_LENGTH = 20, 500
Test = Literal["is", "contains", "known", "<", "<=", ">", ">="]

# Each way to write a test, and whether it excludes what passes. Signs may follow "is".
SPELLINGS: dict[str, tuple[Test, bool]] = {
    **dict.fromkeys(["=", "==", ":", "is", "between", "is between"], ("is", False)),
    **dict.fromkeys(["!=", "≠", "<>", "is not", "not"], ("is", True)),
    **dict.fromkeys(["~", "contains"], ("contains", False)),
    **dict.fromkeys(["!~", "lacks", "does not contain"], ("contains", True)),
    **dict.fromkeys([">=", "=>", "≥", "at least", "is at least"], (">=", False)),
    **dict.fromkeys(["<=", "=<", "≤", "at most", "is at most"], ("<=", False)),
    **dict.fromkeys([">", "over", "is over", "after", "is after"], (">", False)),
    **dict.fromkeys(["<", "under", "is under", "before", "is before"], ("<", False)),
}
EXAMPLES = '"material = paper", "lines = 10..20", "subject lacks psalms" or "width is known"'

_TEST = re.compile(
    "|".join(
        rf"(?<=\s){each.replace(' ', ' +')}(?!\S)" if each[0].isalpha() else re.escape(each)
        for each in sorted(SPELLINGS, key=len, reverse=True)
    ),
    re.IGNORECASE,
)
_QUOTED = r"\"[^\"]*\"|“[^”]*”|'[^']*'(?!\w)"
_VALUE = re.compile(rf"\s*({_QUOTED}|.*?)\s*(?:\||\sor\s|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Condition:
    """One test of one field. A leaf meets it if any of the values does."""

    field: str
    test: Test
    values: tuple[str, ...] = ()
    excludes: bool = False
    keeps_unknown: bool = True


def readings(typed: str) -> list[Condition]:
    """The ways to read a condition, shortest field first, since a column's name may hold ":" or "is"."""
    if len(typed) > MAX_LENGTH:
        raise InputError(f"A condition may have up to {MAX_LENGTH} characters.")
    text = " ".join(typed.split())
    found = [_reading(text[: at.start()], at[0], text[at.end() :]) for at in _TEST.finditer(text)]
    if not found or not found[0].field:
        raise InputError(f'"{text}" is not a condition. Write one such as {EXAMPLES}.')
    return found


def as_list(where: str | Sequence[str] | None) -> list[str]:
    """One or several typed conditions, without the empty ones and the repeated ones."""
    typed = [where] if isinstance(where, str) else list(where or ())
    if isinstance(where, dict) or not all(isinstance(each, str) for each in typed):
        raise TypeError(f"Conditions are text, such as {EXAMPLES}.")
    typed = list(dict.fromkeys(filter(str.strip, typed)))
    if len(typed) > MAX_CONDITIONS:
        raise InputError(f"A filter may have up to {MAX_CONDITIONS} conditions.")
    return typed


def _reading(field: str, spelled: str, rest: str) -> Condition:
    test, excludes = SPELLINGS[spelled.lower()]
    field, rest = _unquoted(field.strip()), rest.strip()
    if test == "is" and rest.lower() in ("known", "unknown"):
        return Condition(field, "known", (), excludes != (rest.lower() == "unknown"))
    values = (_unquoted(each) for each in _VALUE.findall(rest))
    return Condition(field, test, tuple(filter(None, values)), excludes)


def _unquoted(text: str) -> str:
    return text[1:-1].strip() if re.fullmatch(_QUOTED, text) else text
