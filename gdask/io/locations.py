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
_MEMBER = re.compile(r"(?<=\.zip)#member=", re.IGNORECASE)
_REGION = re.compile(r"[#&]xywh=([^#&]*)(?:&rotation=([^#&]*))?$")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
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
        path = os.fsdecode(unquote_to_bytes(url.removeprefix("file://").removeprefix("localhost")))
        return path[1:] if _DRIVE.match(path, 1) else path  # file:///C:/scans
    return url


def printable(name: str) -> str:
    """A file's name as text, with its bytes spelled out if they are not UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def local_url(path: str) -> str:
    """A path as storable text: itself, or a file:// URL if its bytes are not UTF-8."""
    return path if printable(path) == path else "file://" + quote_from_bytes(os.fsencode(path))


def absolute(source: str) -> str:
    """A local source as an absolute path, with ~ expanded. A remote one is unchanged."""
    return (
        local_url(Path(local_path(source)).expanduser().absolute().as_posix()) if is_local(source) else source
    )


def is_relative(reference: str) -> bool:
    """Whether a reference is neither a URL nor an absolute path, of Unix or of Windows."""
    return not (_SCHEME.match(reference) or _DRIVE.match(reference) or reference.startswith(("/", "\\")))


def beside(document: str, reference: str) -> str:
    """Resolves a reference found in the document at the absolute URL `document`."""
    if _SCHEME.match(reference):
        return reference
    reference = reference.replace("\\", "/")
    if is_http(document):
        return urljoin(document, reference)
    if not is_relative(reference):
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


def split_region(url: str) -> tuple[str, str, str]:
    """Splits `a.jpg#xywh=0,0,90,60&rotation=180` into the URL, region and rotation; "" where not given."""
    found = _REGION.search(url) if "xywh=" in url.partition("#")[2] else None
    return (url[: found.start()], found[1], found[2] or "") if found else (url, "", "")


def file_of(url: str) -> str:
    """An image's URL without its page or region."""
    return split_page(split_region(url)[0])[0]


def split_member(url: str) -> tuple[str, str]:
    """Splits `scans.zip#member=a.jpg` into the archive's URL and the member, which is "" if not given."""
    found = _MEMBER.search(url) if "#" in url and not is_http(url) else None
    return (url[: found.start()], url[found.end() :]) if found else (url, "")


def filesystem(url: str, access: Access) -> tuple[Any, str]:
    """The fsspec file system of a remote URL, and the path in it. Credentials come from the environment."""
    options: dict[str, Any] = {}
    if url.startswith(("s3://", "s3a://")):
        stated = {"endpoint_url": access.endpoint, "profile": access.profile, "anon": access.anonymous}
        # A cached listing would deny that new files exist.
        options = {"use_listings_cache": False} | {key: value for key, value in stated.items() if value}
        options |= s3_options()
    return fsspec.core.url_to_fs(url, **options)


def s3_options() -> dict[str, Any]:
    """For every S3 client: many servers answer 411 to the checksum that botocore puts behind a body."""
    own = fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
    checksums = os.environ.get("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required").lower()
    return {"config_kwargs": {"request_checksum_calculation": checksums} | own}
