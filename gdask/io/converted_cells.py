"""Recognises, in a CSV file, the dates and rounded numbers that a spreadsheet makes of names."""

import re

# As Excel shortens them in English, French, German, Spanish, Italian, Dutch and Hebrew.
_MONTH = (
    "(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|janv|févr|mars|avr|mai|juin|juil|août|déc"
    "|mrz|mär|okt|dez|ene|abr|ago|dic|gen|mag|giu|lug|set|ott|mrt|mei"
    r"|ינו|פבר|מרץ|אפר|מאי|יונ|יול|אוג|ספט|אוק|נוב|דצמ)\.?"
)
_DAY, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:19|20)\d\d"
_FORMS = (
    rf"{_DAY}(?:-|\. ?){_MONTH}(?:[- ](?:\d\d|{_YEAR}))?",  # 12-Jan, 12. Jan, 12-Jan-24
    rf"{_MONTH}-\d\d",  # Jan-45; with a space it could be a shelfmark: Gen 45
    rf"(?:{_DAY}/{_DAY}/{_YEAR}|[0-3]\d\.[01]\d\.{_YEAR}|{_YEAR}-[01]\d-[0-3]\d)(?: 0?0:00(?::00)?)?",
    r"\d(?:[.,]\d+)?e\+\d+",  # 1.2E+11, of the shelfmark 12E10
)
_CONVERTED = re.compile("|".join(_FORMS), re.IGNORECASE)


def is_converted(cell: str) -> bool:
    """Whether a cell is written as a spreadsheet writes a date or a long number."""
    return _CONVERTED.fullmatch(cell) is not None
