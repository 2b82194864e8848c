"""Reads a source of any kind into a catalogue, by choosing the reader for it."""

from dataclasses import replace

from gdask.catalogue.assembly import assemble
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.names.file_names import is_image_name
from gdask.catalogue.settings import CollectionSettings
from gdask.catalogue.sources.folder import read_folder
from gdask.catalogue.sources.iiif import is_json, read_iiif
from gdask.catalogue.sources.multipage import with_pages
from gdask.catalogue.sources.source_list import Source, access_for, read_source_list
from gdask.catalogue.sources.table import read_catalogue_tables
from gdask.errors import InputError
from gdask.io.documents import read_document
from gdask.io.listing import is_folder
from gdask.io.locations import absolute, is_http, printable, without_password


def read_source(source: str, settings: CollectionSettings) -> Catalogue:
    """A folder, a table, a IIIF manifest or collection, or a TOML list of those; a path or an fsspec URL."""
    if not source.strip():
        raise InputError(
            "The source is empty. Name a folder, a catalogue, a IIIF manifest or a list of them."
        )
    if without_password(source) != source:
        raise InputError(f"{without_password(source)}: the address holds a password, which would be stored.")
    sources = [Source(absolute(source), printable(source), settings, access_for(settings))]
    if _is_list(source):
        data, url = read_document(sources[0].url, sources[0].access)
        sources = read_source_list(data, url, sources[0].name, settings)
    return assemble([part for each in sources for part in _read(each)], settings.separate_sides)


def _is_list(url: str) -> bool:
    return (url.partition("?")[0] if is_http(url) else url).lower().endswith(".toml")


def _read(source: Source) -> list[Catalogue]:
    url, name, access = source.url, source.name, source.access
    if _is_list(url):
        raise InputError(f"{name}: a list of sources cannot name another list.")
    if is_folder(url, access):
        parts = [read_folder(url, name, access, source.settings)]
        # What a convention implies about the library gives way to what the list states.
        if "library" in source.columns:
            parts[0].images["library"] = ""
    elif is_image_name(url):
        raise InputError(f"{name}: this is one image. Name its folder, or a catalogue that lists it.")
    else:
        data, url = read_document(url, access)
        access = access.model_copy(update={"http_only": is_http(url)})
        if is_json(data):
            parts = [read_iiif(data, url, name, access, source.settings)]
        else:
            parts = read_catalogue_tables(data, url, name, access)
    _require_images(parts, name)
    return [
        with_pages(_with_defaults(part, source.columns), source.settings.count_remote_pages) for part in parts
    ]


def _require_images(parts: list[Catalogue], name: str) -> None:
    listed = [part.images for part in parts if len(part.images)]
    if not listed:
        raise InputError(f"{name}: lists no image.")
    if not any((images["status"] == "").any() for images in listed):
        first = listed[0].sort_values("status", kind="stable").iloc[0]
        why = first["reason"] if first["status"] == "failed" else f"{first['image']}: {first['reason']}."
        raise InputError(f"{name}: every image is missing or skipped. For one, {why}")


def _with_defaults(part: Catalogue, defaults: dict[str, str]) -> Catalogue:
    """Fill the empty cells of the library, credit and rights with what a list of sources states."""
    images, metadata = part.images.copy(), part.metadata.copy()
    for column, value in defaults.items():
        table = images if column == "library" else metadata
        table[column] = table[column].replace("", value) if column in table else value
    return replace(part, images=images, metadata=metadata)
