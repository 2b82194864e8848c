"""Reads a TOML list of sources, each with settings of its own."""

import difflib
import tomllib
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.io.access import Access
from gdask.io.locations import absolute, beside, is_http, is_local, without_password
from gdask.io.table_reader import decode_text

LIST_KEYS = ("source", "sources")
PATH_KEYS = ("path", "url", "source")
# Fill a column wherever the source itself leaves it empty.
COLUMN_KEYS = ("library", "credit", "rights")
ACCESS_KEYS = ("endpoint", "profile")
SETTING_KEYS = tuple(
    key
    for key in CollectionSettings.model_fields
    if key not in ("requests_per_host", "separate_sides", "evidence_columns")
)
KEYS = PATH_KEYS + COLUMN_KEYS + ACCESS_KEYS + SETTING_KEYS


@dataclass(frozen=True)
class Source:
    """One folder, table or IIIF document, with the settings and default columns that hold for it."""

    url: str
    # As the user wrote it, for messages.
    name: str
    settings: CollectionSettings
    access: Access
    columns: dict[str, str] = field(default_factory=dict)


def access_for(settings: CollectionSettings, **stated: Any) -> Access:
    """How a source with these settings is reached."""
    return Access(
        anonymous=settings.anonymous,
        show_pictures=settings.show_pictures,
        trust_dpi=settings.trust_dpi,
        **stated,
    )


def read_source_list(data: bytes, url: str, name: str, settings: CollectionSettings) -> list[Source]:
    """The sources that the TOML `data` lists. Their paths are relative to its `url`."""
    try:
        document = {key.lower(): value for key, value in tomllib.loads(decode_text(data, name)).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put paths and patterns that hold a backslash in 'single quotes'." if b"\\" in data else ""
        raise InputError(f"{name}: not valid TOML: {error}.{hint}") from error
    entries = []
    for key in LIST_KEYS:
        listed = document.pop(key, [])
        entries += listed if isinstance(listed, list) else [listed]
    if not entries:
        raise InputError(f'{name}: lists no source. Give each a line [[source]] and a line path = "...".')
    _check_keys(document, name)
    # What stands above the first source holds for all of them.
    return [
        _source(document | _keys_of(entry), url, f"{name}, source {number}", settings)
        for number, entry in enumerate(entries, 1)
    ]


def _keys_of(entry: object) -> dict[str, Any]:
    if not isinstance(entry, dict):
        return {"path": entry}
    return {key.lower().replace("-", "_"): value for key, value in entry.items()}


def _check_keys(entry: dict[str, Any], where: str) -> None:
    for key, value in entry.items():
        if key not in KEYS:
            if any(word in key for word in ("key", "secret", "password", "token")):
                raise InputError(f'{where}: "{key}" does not belong here. Name a credential profile instead.')
            nearest = difflib.get_close_matches(key, KEYS, n=1)
            hint = f'Did you mean "{nearest[0]}"?' if nearest else f"Known are: {', '.join(KEYS)}."
            raise InputError(f'{where}: unknown key "{key}". {hint}')
        if key not in SETTING_KEYS and not isinstance(value, str):
            raise InputError(f"{where}: {key} must be text in quotation marks.")
        if key in (*PATH_KEYS, "endpoint") and without_password(value) != value:
            raise InputError(f"{where}: the {key} holds a password, which would be stored.")


def _source(entry: dict[str, Any], list_url: str, where: str, settings: CollectionSettings) -> Source:
    _check_keys(entry, where)
    paths = [entry[key].strip() for key in PATH_KEYS if entry.get(key, "").strip()]
    if len(paths) != 1:
        raise InputError(f'{where}: needs one path = "...", a folder, a table or a IIIF manifest.')
    own = {key: entry[key] for key in SETTING_KEYS if key in entry}
    if isinstance(own.get("aliases"), dict):
        own["aliases"] = settings.aliases | own["aliases"]
    try:
        settings = CollectionSettings.model_validate(settings.model_dump() | own)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{where}: {problem['loc'][0]}: {problem['msg']}.") from error

    at_home = paths[0].startswith("~") and is_local(list_url)
    url = absolute(paths[0]) if at_home else beside(list_url, paths[0])
    if is_http(list_url) and not is_http(url):
        raise InputError(f"{where}: a list on the web may name only http(s) addresses.")
    access = access_for(settings, **{key: entry[key].strip() for key in ACCESS_KEYS if key in entry})
    columns = {key: entry[key].strip() for key in COLUMN_KEYS if key in entry}
    return Source(url, paths[0], settings, access, columns)
