"""Filters a run's leaves by conditions, for the command line, Python and the workbench alike."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from gdask.catalogue.dimensions import catalogued_sizes
from gdask.catalogue.vocabularies import VOCABULARIES
from gdask.errors import InputError
from gdask.io.table_reader import column_key
from gdask.results.conditions import Condition, as_list, readings
from gdask.results.fields import MeasuredField, TextField, searchable
from gdask.results.reader import RunReader
from gdask.wording import some

ANY = "anything"  # Stands for the shelfmark and all the catalogue's columns.
CREDIT_COLUMNS = ("credit", "rights", "link")
KEPT_MASKS = 64


class Measurement(NamedTuple):
    """A column of the images table that conditions can test."""

    column: str
    unit: str = ""
    decimals: int = 0


MEASUREMENTS = {
    "width": Measurement("width_mm", "mm"),
    "height": Measurement("height_mm", "mm"),
    "line spacing": Measurement("line_pitch_mm", "mm", 1),
    "lines": Measurement("lines"),
    "columns": Measurement("columns"),
}


class LeafFilter:
    """Reads typed conditions, and tests one run's leaves against them. A field is read when first needed."""

    def __init__(self, reader: RunReader) -> None:
        self._reader = reader
        self.columns = ["shelfmark", *reader.catalogue_columns]
        taken = set(map(_key, self.columns))
        # The catalogue's own "lines" keeps its name.
        self.measurements = {
            f"measured {name}" if _key(name) in taken else name: each for name, each in MEASUREMENTS.items()
        }
        self._names = {"any": ANY, ANY: ANY, "leaf": "leaf", "linepitch": list(self.measurements)[2]}
        for (usual, each), name in zip(MEASUREMENTS.items(), self.measurements, strict=True):
            self._names |= dict.fromkeys(map(_key, (usual, f"measured {usual}", each.column)), name)
        held = {column_key(name): name for name in self.columns}
        self._vocabularies = {}
        for name, vocabulary in VOCABULARIES.items():
            if column := next((held[key] for key in vocabulary.columns if key in held), None):
                self._names[name], self._vocabularies[column] = column, vocabulary
        self._names |= {_key(name): name for name in self.columns}
        self.field = lru_cache(None)(self._field)
        self._test_all = lru_cache(KEPT_MASKS)(self._test)

    def load_fields(self) -> None:
        """Read every field now, so that the first filter is as quick as the rest."""
        for name in (*self.columns, *self.measurements):
            self.field(name)

    def parse(self, where: str | Sequence[str] | None) -> list[Condition]:
        """The typed conditions, under their fields' own names. Raises InputError if one makes no sense."""
        return list(map(self._parse, as_list(where)))

    def passes(self, conditions: Sequence[Condition], leaves: np.ndarray | None = None) -> np.ndarray:
        """Which of these leaves, or of all, meet every condition or are unknown to it."""
        passes = np.ones(len(self._reader.details if leaves is None else leaves), bool)
        for condition in conditions:
            meets, known = self._test_all(condition) if leaves is None else self._test(condition, leaves)
            passes &= meets | ~known if condition.keeps_unknown else meets & known
        return passes

    def unknown(self, conditions: Sequence[Condition], leaves: np.ndarray) -> np.ndarray:
        """Which of these leaves lack what one of the conditions tests."""
        return ~np.all([self._test(condition, leaves)[1] for condition in conditions], axis=0)

    def pairs_passing(
        self, conditions: Sequence[Condition], first: np.ndarray, second: np.ndarray
    ) -> np.ndarray:
        """Which pairs have a leaf that passes, and none that an exclusion rules out."""
        marks = self.passes(conditions) + 2 * self._excluded(conditions).astype(np.int8)
        return marks[first] | marks[second] == 1

    def sets_passing(
        self, conditions: Sequence[Condition], sets: np.ndarray, leaves: np.ndarray, count: int
    ) -> np.ndarray:
        """The same for `count` sets, such as joins. Each of `leaves` is in that one of `sets`."""
        if not conditions:
            return np.ones(count, bool)
        passes = np.zeros(count, bool)
        passes[sets[self.passes(conditions)[leaves]]] = True
        passes[sets[self._excluded(conditions)[leaves]]] = False
        return passes

    def cautions(self, conditions: Sequence[Condition]) -> list[str]:
        """A note on each condition that may be a slip, since nothing in the collection bears on it."""
        notes = []
        for each in conditions:
            field = self.field(each.field) if each.field != ANY else None
            if field and field.is_empty:
                notes.append(f"No leaf's {each.field} is known.")
            elif field and field.choices and each.test in ("is", "contains"):
                for value in each.values:
                    meets, _ = self._test_all(replace(each, values=(value,), excludes=False))
                    if not meets.any():
                        held = some([choice[:40] for choice in field.choices])
                        notes.append(f'No leaf\'s {each.field} {each.test} "{value}". There are: {held}.')
        return notes

    def _excluded(self, conditions: Sequence[Condition]) -> np.ndarray:
        return ~self.passes([each for each in conditions if each.excludes and each.test != "known"])

    def _parse(self, typed: str) -> Condition:
        possible = readings(typed)
        named = [each for each in possible if _key(each.field) in self._names]
        if not named:
            names = some([*self.columns, *self.measurements], 60)
            raise InputError(f'There is no "{possible[0].field}" to filter by. There are: {names}.')
        condition = max(named, key=lambda each: len(_key(each.field)))
        if condition.test != "known" and not any(map(searchable, condition.values)):
            raise InputError(f'"{typed.strip()}" needs a value at its end.')
        name = condition.field if condition.field in self.columns else self._names[_key(condition.field)]
        if name == ANY and condition.test not in ("is", "contains"):
            raise InputError(f'Say what is meant in place of "{condition.field}", such as "lines".')
        condition = replace(condition, field=name)
        self._test(condition, np.zeros(0, int))  # A fault shows even where there is nothing to filter.
        return condition

    def _test(self, condition: Condition, leaves: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        if condition.field != ANY:
            return self.field(condition.field).test(condition, leaves)
        fields = (self.field(name) for name in self.columns if name not in CREDIT_COLUMNS)
        found = np.any([each.test(replace(condition, excludes=False), leaves)[0] for each in fields], axis=0)
        return found != condition.excludes, np.ones_like(found)

    def _field(self, name: str) -> TextField | MeasuredField:
        if name not in self.measurements:
            return TextField(name, self._reader.details[name], self._vocabularies.get(name))
        column, unit, decimals = self.measurements[name]
        return MeasuredField(name, self._measured[column].to_numpy(float).round(decimals), unit)

    @cached_property
    def _measured(self) -> pd.DataFrame:
        """Each leaf's measurements. As in weighing, an image's go to the leaf of its main writing."""
        reader, columns = self._reader, [each.column for each in MEASUREMENTS.values()]
        images = reader.manifest.columns("status", "leaf_number", "hands", *columns).query("status == 'ok'")
        hand = pd.to_numeric(images["hands"].str.replace(" .*", "", regex=True).replace("", "0"))
        sides = images[columns].where(images[columns] > 0).groupby((images["leaf_number"] + hand).to_numpy())
        table = sides.mean().assign(**sides[["lines", "columns"]].max()).reindex(reader.details.index)
        # Without a scale, the catalogue's size serves. It gives the height first, and is of the main leaf.
        stated = pd.DataFrame(catalogued_sizes(reader.details), columns=["height_mm", "width_mm"])
        return table.fillna(stated[stated.index == reader.leaves.main]) if reader.leaves else table


def _key(name: str) -> str:
    return column_key(searchable(name)) or name.strip()
