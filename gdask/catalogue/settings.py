"""The `collection` settings: how a collection's files are named and reached."""

import re
from typing import Literal

from pydantic import Field, field_validator

from gdask.section import Section

# Not "binding": whole collections consist of fragments taken from bindings.
NOT_FRAGMENTS = (
    "target",
    "targets",
    "ruler",
    "rulers",
    "colo*r*chart",
    "colo*r*checker",
    "cover",
    "covers",
    "front*cover",
    "back*cover",
    "upper*board",
    "lower*board",
    "front*board",
    "back*board",
    "spine",
    "fore*edge",
    "fly*lea*",
    "endlea*",
    "endpaper*",
    "paste*down",
    # JTS gives four characters to a leaf: 000C and 034C are a volume's covers, 000i and 00ii its flyleaves.
    "MS_*_[0-9][0-9][0-9]C_[rv]",
    "000C",
    "000[ivx]*_[rv]",
    "00[ivx][ivx]_[rv]",
    "0[ivx][ivx][ivx]_[rv]",
    "e_mark",  # Penn files these beside an item's pages.
)


class CollectionSettings(Section):
    """A list of sources can override each of these, but the last three, for one source."""

    convention: Literal["auto", "jts", "bodleian", "cambridge", "friedberg", "penn", "plain"] = "auto"
    # A regular expression with the named groups shelfmark and, if wanted, leaf, side and any others.
    pattern: str = ""
    # The start of a shelfmark, and what to write in its place.
    aliases: dict[str, str] = Field(default_factory=dict)
    # Words of a file's name or a canvas's label, with the shell's wildcards.
    skip: tuple[str, ...] = NOT_FRAGMENTS
    # Of tables, and of the names in archives, that are not in Unicode. If empty, a table's is guessed.
    encoding: str = ""
    # Read an S3 source without credentials.
    anonymous: bool = False
    # False where a library allows only links to its pictures.
    show_pictures: bool = True
    # Believe the resolution that the files state, though no ruler or catalogued size bears it out.
    trust_dpi: bool = False
    # Look for further pages in TIFFs that are remote or zipped, at the price of opening each.
    count_remote_pages: bool = False
    requests_per_host: int = Field(default=2, ge=1)
    # Each side is a leaf of its own, for collections whose leaves were reused by other scribes.
    separate_sides: bool = False
    # Further columns of the catalogue whose agreement may speak for a join, such as a genre or a date.
    evidence_columns: tuple[str, ...] = Field(default=(), max_length=32)

    @field_validator("evidence_columns", mode="before")
    @classmethod
    def _one_or_several(cls, columns: object) -> object:
        return (
            [name.strip() for name in columns.split(",") if name.strip()]
            if isinstance(columns, str)
            else columns
        )

    @field_validator("convention", mode="before")
    @classmethod
    def _in_any_case(cls, convention: object) -> object:
        return convention.strip().lower() if isinstance(convention, str) else convention

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            b"a".decode(encoding or "utf-8", "ignore")
        except LookupError as error:
            raise ValueError(f'"{encoding}" is no encoding, such as "windows-1255" is') from error
        return encoding

    @field_validator("pattern")
    @classmethod
    def _names_a_shelfmark(cls, pattern: str) -> str:
        try:
            groups = re.compile(pattern).groupindex
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        if pattern and "shelfmark" not in groups:
            raise ValueError("needs a group (?P<shelfmark>...)")
        return pattern

    @field_validator("aliases")
    @classmethod
    def _replace_something(cls, aliases: dict[str, str]) -> dict[str, str]:
        if not all(any(map(str.isalnum, start)) for start in aliases):
            raise ValueError("an alias must replace at least one letter or digit")
        return aliases
