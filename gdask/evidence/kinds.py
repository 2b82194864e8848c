"""Lists the kinds of evidence. To add one, write its module and name it here."""

from collections.abc import Iterable

from gdask.evidence.catalogued import PREFIX, Catalogued
from gdask.evidence.colour import Surface
from gdask.evidence.fit import EdgeFit
from gdask.evidence.hand import Caution, Crowd, Group, Hand, OtherBook, Partners
from gdask.evidence.kind import Graded, Kind
from gdask.evidence.layout import Layout
from gdask.evidence.size import Dimensions, LinePitch

OF_THE_HAND: tuple[Kind, ...] = (Hand(), Crowd(), Caution(), OtherBook())
MEASURED: list[Graded] = [LinePitch(), Layout(), Dimensions(), Surface()]
OF_THE_RANKING: tuple[Kind, ...] = (Group(), Partners(), EdgeFit())


def graded_kinds(fields: Iterable[str]) -> dict[str, Graded]:
    """By name, every graded kind that records with these fields allow."""
    catalogued = (Catalogued(name.removeprefix(PREFIX)) for name in fields if name.startswith(PREFIX))
    return {kind.name: kind for kind in (*MEASURED, *catalogued)}


def all_kinds(fields: Iterable[str]) -> dict[str, Kind]:
    """By name, every kind that records with these fields allow."""
    return {kind.name: kind for kind in (*OF_THE_HAND, *graded_kinds(fields).values(), *OF_THE_RANKING)}
