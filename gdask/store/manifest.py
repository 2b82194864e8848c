"""A run's manifest: what was asked, what became of each image, and which segments hold the results."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from pydantic import BaseModel

from gdask.errors import InputError
from gdask.store.location import Location
from gdask.store.root import CURRENT, JsonFile, require_store
from gdask.store.segments import Segment, write_segment


class Stage(BaseModel):
    done: int = 0
    total: int = 0
    cpu_seconds: float = 0


class Fitted(BaseModel):
    """The two models of a run, by their keys, and what they were fitted for."""

    way_up: str
    method: str
    settings: str
    leaves: int


class Paths(BaseModel):
    """A run's segments. Those of search, compare and group each hold `block` queries, in order."""

    prepare: list[str] = []
    way_up: str = ""
    model: str = ""
    describe: list[str] = []
    leaves: str = ""
    measure: str = ""
    search: list[str] = []
    compare: list[str] = []
    group: list[str] = []
    joins: str = ""
    block: int = 1

    def all(self) -> set[str]:
        values = self.model_dump(exclude={"block"}).values()
        return {path for value in values for path in ([value] if isinstance(value, str) else value) if path}


class Run(BaseModel):
    id: str
    date: str
    version: str
    source: str
    config: dict[str, Any]
    statements: dict[str, Any]  # the known joins as they were stated
    access: list[dict[str, Any]]
    images: dict[str, int]
    stages: dict[str, Stage]
    fitted: Fitted | None
    paths: Paths
    # The slope and intercept from a score to its log-odds, before neighbours have their say and after.
    search_calibration: tuple[float, float] = (1, 0)
    calibration: tuple[float, float] = (1, 0)
    columns: list[str] = []


@dataclass(frozen=True)
class Manifest:
    """Beside the catalogue's and the images table's columns, `images` has these.

    `_segment` (in `paths.prepare`) and `_row` locate a prepared image, and `_leaf` is its leaf's number; each
    is −1 for none. `_turned` has a 1 for each writing that is upside down, and a 0 for the others.
    """

    segment: Segment

    @classmethod
    def current(cls, location: Location) -> "Manifest | None":
        notice = JsonFile(location, CURRENT).read()
        return cls(Segment.open(location, notice["manifest"])) if notice else None

    @classmethod
    def require(cls, location: Location) -> "Manifest":
        require_store(location)
        if manifest := cls.current(location):
            return manifest
        raise InputError(f"{location.url}: no run has finished yet. Wait for it, or repeat `gdask run`.")

    @cached_property
    def run(self) -> Run:
        return Run.model_validate(self.segment.about)

    def column(self, name: str) -> pd.Series:
        values = self.segment.read(f"column_{self.run.columns.index(name)}")
        return pd.Series(values, dtype="str" if values.dtype == object else None, name=name)

    @cached_property
    def images(self) -> pd.DataFrame:
        return pd.DataFrame({name: self.column(name) for name in self.run.columns})


def write_manifest(location: Location, key: str, run: Run, images: pd.DataFrame) -> str:
    # Numbered, since a user's column may have any name.
    arrays = {f"column_{index}": images[name].to_numpy() for index, name in enumerate(images)}
    about = run.model_copy(update={"columns": list(images)}).model_dump(mode="json")
    return write_segment(location, "manifest", [key], arrays, 0, about)
