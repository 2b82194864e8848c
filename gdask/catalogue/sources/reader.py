"""Reads a source of any kind into a catalogue, by choosing the reader for it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from gdask.catalogue.assembly import assemble
from gdask.catalogue.catalogue import Catalogue
from gdask.catalogue.names.file_names import is_image_name
from gdask.catalogue.settings import CollectionSettings
from gdask.catalogue.sources.folder import read_archive, read_folder, read_pdf
from gdask.catalogue.sources.iiif import Trial, is_json, read_iiif
from gdask.catalogue.sources.multipage import with_pages
from gdask.catalogue.sources.source_list import Source, access_for, read_source_list
from gdask.catalogue.sources.table import read_catalogue_tables
from gdask.errors import InputError
from gdask.images.pdf import is_pdf_name
from gdask.io.access import Access
from gdask.io.archives import is_archive_name
from gdask.io.documents import read_document
from gdask.io.listing import is_folder
from gdask.io.locations import absolute, is_http, printable, without_password

OTHER_ARCHIVES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".7z", ".rar")


def read_source(
    source: str,
    settings: CollectionSettings,
    limit: int | None = None,
    held: Mapping[int, Iterable[str]] | None = None,
) -> Catalogue:
    """A folder, ZIP, PDF, table, IIIF manifest or collection, or a TOML list of those; a path or a URL.

    With a `limit`, a IIIF collection may be read only until it has given so many images, and those that
    the store has `held`: their URLs, by the number of their source, or 0 if that is unknown.
    """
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
    parts: list[Catalogue] = []
    for each in sources:
        urls = frozenset(url for number in (0, len(parts) + 1) for url in (held or {}).get(number, ()))
        parts += _read(each, Trial(limit, urls) if limit else None)
    return assemble(parts, settings.separate_sides)


def _is_list(url: str) -> bool:
    return (url.partition("?")[0] if is_http(url) else url).lower().endswith(".toml")


def _read(source: Source, trial: Trial | None) -> list[Catalogue]:
    url, name, access = source.url, source.name, source.access
    if _is_list(url):
        raise InputError(f"{name}: a list of sources cannot name another list.")
    if read := _reader_of_files(url, name, access):
        parts = [read(url, name, access, source.settings)]
        # What a convention implies about the library gives way to what the list states.
        if "library" in source.columns:
            parts[0].images["library"] = ""
    else:
        data, url = read_document(url, access)
        access = access.model_copy(update={"http_only": is_http(url)})
        if is_json(data):
            parts = [read_iiif(data, url, name, access, source.settings, trial)]
        else:
            parts = read_catalogue_tables(data, url, name, access, source.settings.encoding)
    _require_images(parts, name)
    return [
        with_pages(_with_defaults(part, source.columns), source.settings.count_remote_pages) for part in parts
    ]


def _reader_of_files(url: str, name: str, access: Access) -> Callable[..., Catalogue] | None:
    """The reader of a source that holds its photographs, or None for one that lists them."""
    if is_folder(url, access):
        return read_folder
    path = url.partition("?")[0] if is_http(url) else url
    if is_archive_name(path) or is_pdf_name(path):
        if is_http(url):
            raise InputError(f"{name}: a ZIP archive or a PDF is not read from the web. Download it first.")
        return read_pdf if is_pdf_name(path) else read_archive
    if is_image_name(url):
        raise InputError(f"{name}: this is one image. Name its folder, or a catalogue that lists it.")
    if path.lower().endswith(OTHER_ARCHIVES):
        raise InputError(f"{name}: of archives, only ZIP is read. Unpack it, and name the folder.")
    return None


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
