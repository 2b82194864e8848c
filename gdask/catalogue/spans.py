"""Numbers, ranges and dates as catalogues spell them, each as the span from its least to its greatest."""

import re

Span = tuple[float, float]

NUMBER = r"\d+(?:[.,]\d+)?"
BETWEEN = r"\s*(?:\.{2,3}|[-‐-―−]|\bto\b|\band\b)\s*"
# A longer cell is prose, whose numbers may mean anything.
LONGEST = 60

_ORDINAL = r"(\d{1,2})(?:st|nd|rd|th|e|\.)?"
_CENTURIES = re.compile(
    rf"(?<!\d){_ORDINAL}(?:(?:{BETWEEN}|\s*/\s*| or )(?:early |mid[- ]|late )?{_ORDINAL})?[\s-]*"
    r"(?:cent(?:ury|uries)?|c(?!\.?\s*e\b)|siecles?|jh|jahrhundert)\b"
)
_ISO_YEAR = re.compile(r"(?<![\d-])(\d{4})-(?:0\d|1[0-2])-[0-3]\d(?!\d)")
_RANGE = re.compile(rf"({NUMBER})(?:{BETWEEN}|/)({NUMBER})")
_YEAR = re.compile(r"(?<!\d)\d{3,4}(?!\d)")
_DAY = re.compile(r"\d\.? [^\W\d]{3,}\.?,? \d{3,4}|[^\W\d]{3,}\.? \d\d?, \d{3,4}|\d[./]\d\d?[./]\d{3,4}")


def number_of(text: str) -> float:
    """The value of a NUMBER. A comma before three figures marks thousands, and any other decimals."""
    return float(re.sub(r",(?=\d{3}$)", "", text).replace(",", "."))


def span_of(first: str, last: str) -> Span | None:
    """The span between two NUMBERs, of which the last may be cut short, as in 1025–75. None if it falls."""
    if first.isdecimal() and last.isdecimal() and len(last) < len(first):
        last = first[: -len(last)] + last
    low, high = number_of(first), number_of(last)
    return (low, high) if low <= high else None


def read_span(cell: str) -> Span | None:
    """The span of "12", "ca. 1025–75", "11th century" or "3 May 1050". `cell` has no case or accents.

    None if it gives no number, or several that are not one range or date.
    """
    if len(cell) > LONGEST or re.search(r"\bb\.?c\.?e?\b", cell):
        return None
    if years := _ISO_YEAR.findall(cell):
        return float(min(years)), float(max(years))
    if centuries := [int(each) for found in _CENTURIES.findall(cell) for each in found if each]:
        return 100.0 * min(centuries) - 99, 100.0 * max(centuries)
    if _DAY.search(cell) and len(years := _YEAR.findall(cell)) == 1:
        return float(years[0]), float(years[0])
    numbers = re.findall(NUMBER, cell)
    if len(numbers) == 1:
        return number_of(numbers[0]), number_of(numbers[0])
    return span_of(*found.groups()) if len(numbers) == 2 and (found := _RANGE.search(cell)) else None
