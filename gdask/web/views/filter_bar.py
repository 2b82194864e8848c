"""What the filter above a list shows: the conditions in force, and the fields to choose from."""

from typing import NamedTuple

from gdask.results.conditions import as_list
from gdask.results.leaf_filter import ANY
from gdask.web.run_index import RunIndex
from gdask.web.selection import Conditions

CHOICES_OFFERED, LONGEST_CHOICE = 30, 60


class Offer(NamedTuple):
    """A field, with its commonest values."""

    name: str
    choices: list[str]
    is_measured: bool = False
    unit: str = ""


class Chip(NamedTuple):
    """A condition in force, with the addresses that drop it, and that drop its unknowns if it keeps any."""

    typed: str
    without: str
    only_known: str


class FilterBar(NamedTuple):
    """All that the filter's template needs."""

    offers: list[Offer]
    chips: list[Chip]
    cautions: list[str]


def filter_bar(run_index: RunIndex, chosen: Conditions, path: str) -> FilterBar:
    """The filter of the list at `path`."""
    leaf_filter = run_index.filter
    offers = [Offer(ANY, [])]
    for name in ("shelfmark", *run_index.columns):
        choices = leaf_filter.field(name).choices[: CHOICES_OFFERED * (name != "shelfmark")]
        offers.append(Offer(name, [each for each in choices if len(each) <= LONGEST_CHOICE]))
    for name, measurement in leaf_filter.measurements.items():
        if not leaf_filter.field(name).is_empty:
            offers.append(Offer(name, [], True, measurement.unit))

    where, conditions = as_list(chosen.where), leaf_filter.parse(chosen.where)
    settled = {ANY, *(each.field for each in conditions if each.test == "known")}
    chips = []
    for typed, condition in zip(where, conditions, strict=True):
        is_open = condition.field not in settled and leaf_filter.field(condition.field).has_unknowns
        without = chosen.url(path, where=[each for each in where if each != typed], page=1)
        only_known = chosen.url(path, where=[*where, f"{condition.field} is known"], page=1)
        chips.append(Chip(typed, without, only_known * is_open))
    return FilterBar(offers, chips, leaf_filter.cautions(conditions))
