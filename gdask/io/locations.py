"""Classifies and resolves paths and URLs, and opens the file system behind them."""

import os
import posixpath
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes, urljoin

import fsspec

from gdask.io.access import Access

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_PAGE = re.compile(r"#page=(\d{1,6})$")
_PASSWORD = re.compile(r"(?<=://)[^/@?#]*:[^/@?#]*@")


def is_http(url: str) -> bool:
    """Whether a URL is http or https."""
    return url[:8].lower().startswith(("http://", "https://"))


def is_local(url: str) -> bool:
    """Whether a URL is a plain path or a file:// URL."""
    return url.startswith(("/", "file://")) or not _SCHEME.match(url)


def without_password(url: str) -> str:
    """A URL without its user name and password, fit to be shown."""
    return _PASSWORD.sub("", url) if "@" in url else url


def local_path(url: str) -> str:
    """The path that a local URL names."""
    if url.startswith("file://"):
        return os.fsdecode(unquote_to_bytes(url.removeprefix("file://").removeprefix("localhost")))
    return url


def printable(name: str) -> str:
    """A file's name as text, with its bytes spelled out if they are not UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def local_url(path: str) -> str:
    """A path as storable text: itself, or a file:// URL if its bytes are not UTF-8."""
    return path if printable(path) == path else "file://" + quote_from_bytes(os.fsencode(path))


def absolute(source: str) -> str:
    """A local source as an absolute path, with ~ expanded. A remote one is unchanged."""
    return local_url(str(Path(local_path(source)).expanduser().absolute())) if is_local(source) else source


def beside(document: str, reference: str) -> str:
    """Resolves a reference found in the document at the absolute URL `document`."""
    if _SCHEME.match(reference):
        return reference
    reference = reference.replace("\\", "/")
    if is_http(document):
        return urljoin(document, reference)
    if reference.startswith("/"):
        return reference
    if is_local(document):
        # Not normalised further: ".." behind a symbolic link is for the file system to resolve.
        return f"{document.rpartition('/')[0]}/{reference.removeprefix('./')}"
    scheme, _, path = document.partition("://")
    return f"{scheme}://{posixpath.normpath(posixpath.join(posixpath.dirname(path), reference))}"


def split_page(url: str) -> tuple[str, int | None]:
    """Splits `scan.tif#page=2` into the file's URL and the page, which is None if not given."""
    found = _PAGE.search(url) if "#" in url else None
    return (url[: found.start()], int(found[1])) if found else (url, None)


def filesystem(url: str, access: Access) -> tuple[Any, str]:
    """The fsspec file system of a remote URL, and the path in it. Credentials come from the environment."""
    options: dict[str, Any] = {}
    if url.startswith(("s3://", "s3a://")):
        stated = {"endpoint_url": access.endpoint, "profile": access.profile, "anon": access.anonymous}
        # A cached listing would deny that new files exist.
        options = {"use_listings_cache": False} | {key: value for key, value in stated.items() if value}
    return fsspec.core.url_to_fs(url, **options)
