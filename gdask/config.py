"""The settings of a run: one validated model, read from a preset, a TOML file and overrides."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.handwriting.settings import MethodSettings
from gdask.imaging.settings import PrepareSettings
from gdask.io.locations import absolute, beside
from gdask.io.table_reader import decode_text
from gdask.section import Section

PRESETS = files("gdask.presets")


class CompareSettings(Section):
    """The `compare` settings."""

    # How many matches are kept for each query.
    top: int = Field(default=400, ge=1, le=2000)
    # Rescore each listed pair with the scores between the two leaves' likeliest matches.
    neighbours: bool = True
    # Kinds of evidence to leave out, by their names in the `evidence` table.
    without: tuple[str, ...] = ()
    # Keep every pair's score by the hand in the store: 4 n² bytes.
    keep_matrix: bool = False
    # A collection of so many leaves is searched through an index, which finds 99% of the first 20 matches.
    index_from: int = Field(default=300_000, ge=1)


class EdgesSettings(Section):
    """The `edges` settings."""

    # Try whether torn edges fit.
    fit: bool = True
    # How many of each leaf's best matches are tried, beside the members of its join.
    matches: int = Field(default=8, ge=0, le=100)


class GroupSettings(Section):
    """The `group` settings."""

    # Only matches that score more than this are a query's candidates.
    least_score: float | None = None


class Config(Section):
    """All settings. `Config()` is the default preset."""

    collection: CollectionSettings = CollectionSettings()
    prepare: PrepareSettings = PrepareSettings()
    method: MethodSettings = MethodSettings()
    compare: CompareSettings = CompareSettings()
    edges: EdgesSettings = EdgesSettings()
    group: GroupSettings = GroupSettings()

    @classmethod
    def load(cls, preset_or_file: str | Path) -> "Config":
        """A preset by its name, or a TOML file. What either leaves out has its default value."""
        name = str(preset_or_file)
        presets = sorted(file.name[:-5] for file in PRESETS.iterdir() if file.name.endswith(".toml"))
        try:
            data = (PRESETS / f"{name}.toml" if name in presets else Path(name)).read_bytes()
            values = tomllib.loads(decode_text(data, name))
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}. The presets are {', '.join(presets)}.") from error
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{name}: not valid TOML: {error}.") from error
        return _with_paths_beside(_validated(values, name), absolute(name))

    def overridden(self, assignments: Sequence[str]) -> "Config":
        """With each `section.key=value` applied. A value is read as TOML, or else as plain text."""
        config = self
        for assignment in assignments:
            key, equals, text = (part.strip() for part in assignment.partition("="))
            where = f"--set {assignment}"
            if not equals:
                raise InputError(f"{where}: write KEY=VALUE, such as compare.top=100.")
            if key not in _keys(Config):
                raise InputError(f"{where}: {_unknown(key)}")
            try:
                config = config._with(key, tomllib.loads(f"value = {text}")["value"], where)
            except (tomllib.TOMLDecodeError, InputError):
                config = config._with(key, text, where)
        return _with_paths_beside(config, absolute("here"))

    def _with(self, key: str, value: object, where: str) -> "Config":
        values = section = self.model_dump()
        *path, name = key.split(".")
        for step in path:
            section = section[step]
        section[name] = value
        return _validated(values, where)


def changed_settings(config: Config) -> dict[str, object]:
    """The settings that are in effect and not at their defaults, by their dotted keys."""
    unused = "method.words" if config.method.name == "wolf2009" else "method.wolf2009."
    ours, defaults = ({key: attrgetter(key)(each) for key in _keys(Config)} for each in (config, Config()))
    return {
        key: value for key, value in ours.items() if value != defaults[key] and not key.startswith(unused)
    }


def _validated(values: Mapping[str, Any], where: str) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            raise InputError(f"{where}: {_unknown(key)}") from error
        raise InputError(f"{where}: {key}: {fault['msg'].removeprefix('Value error, ')}.") from error


def _unknown(key: str) -> str:
    keys = list(_keys(Config))
    by_name = [known for known in keys if known.rpartition(".")[2] == key.rpartition(".")[2].lower()]
    nearest = by_name or difflib.get_close_matches(key.lower(), [*keys, *Config.model_fields], 1, cutoff=0)
    return f'there is no setting "{key}". The nearest is "{nearest[0]}".'


def _keys(section: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _keys(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name


def _with_paths_beside(config: Config, document: str) -> Config:
    """Pictures are named relative to the settings, and stored so that a rerun finds them from anywhere."""
    prepare = config.prepare
    paths = {
        "examples": tuple(tuple(beside(document, path) for path in pair) for pair in prepare.examples),
        "ruler": prepare.ruler and beside(document, prepare.ruler),
    }
    return config.model_copy(update={"prepare": prepare.model_copy(update=paths)})
