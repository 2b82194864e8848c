"""Fetches and decodes a photograph from a disk, object storage, the web or a IIIF image service."""

import io
import json
import shutil
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from gdask.catalogue.iiif import image_service
from gdask.errors import InputError, UnreadableImageError
from gdask.images.decode import Photograph, decode, is_web_page
from gdask.io.access import ONLY_HTTP, Access
from gdask.io.http import Gate, download, open_gate
from gdask.io.locations import filesystem, is_http, is_local, local_path, split_page
from gdask.io.retry import is_refusal, with_attempts, with_patience
from gdask.wording import first_line

# The largest image allowed, uncompressed at 16 bits in four channels, with its pyramid.
MAX_IMAGE_BYTES = 4 << 30
MAX_INFO_BYTES = 4 << 20
# A larger download goes to a temporary file, to leave the memory to its pixels.
SPOOL_BYTES = 64 << 20
# For a file in object storage, which is waited for between them.
STORAGE_ATTEMPTS = 3


def fetch(url: str, access: Access, gate: Gate = open_gate) -> IO[bytes]:
    """Opens an image's file, downloading it if need be. It is seekable, and the caller closes it."""
    return _fetch(split_page(url)[0], access, gate)[0]


def read_photograph(url: str, access: Access, gate: Gate = open_gate, patience: float = 0) -> Photograph:
    """Fetches and decodes a photograph, making every HTTP request inside `gate(host)`.

    Raises UnreadableImageError. Object storage that is away says nothing about the image: given `patience`,
    it is waited for that many seconds, and if it stays away a plain GdaskError is raised, to stop the run.
    """
    url, page = split_page(url)
    read = partial(_read, url, page, access, gate)
    if not patience or is_local(url) or is_http(url):
        return read()
    wait = partial(_wait_for_storage, url, access, patience)
    return with_attempts(read, _may_be_outage, STORAGE_ATTEMPTS, before_retry=wait)


def _read(url: str, page: int | None, access: Access, gate: Gate) -> Photograph:
    file, full_side = _fetch(url, access, gate)
    with file:
        photograph = decode(file, page)
    if not full_side:
        return photograph
    side = max(photograph.pixels.shape[:2])
    # A service that scales an image may or may not scale its resolution too.
    is_scaled = abs(full_side - side * photograph.reduction) >= photograph.reduction
    return replace(photograph, reduction=full_side / side, dpi=None if is_scaled else photograph.dpi)


def _may_be_outage(error: BaseException) -> bool:
    is_transient = isinstance(error, UnreadableImageError) and error.transient
    return is_transient and not is_refusal(error.__cause__ or error)


def _wait_for_storage(url: str, access: Access, patience: float) -> None:
    """Returns once the storage that holds `url` answers about another file, if only that there is none."""

    def probe() -> None:
        system, path = filesystem(url, access)
        system.info(f"{path}.absent")

    with suppress(InputError):  # A refusal is an answer.
        with_patience(probe, url, patience)


def _fetch(url: str, access: Access, gate: Gate) -> tuple[IO[bytes], int]:
    """The open file, and the full image's longer side if an image service states it, or else 0."""
    if access.http_only and not is_http(url):
        raise UnreadableImageError(ONLY_HTTP)
    try:
        if is_local(url):
            return Path(local_path(url)).open("rb"), 0
        with ExitStack() as on_failure:
            file = on_failure.enter_context(SpooledTemporaryFile(SPOOL_BYTES))
            full_side = 0
            if is_http(url):
                full_side = _download_image(url, file, gate)
            else:
                _copy_remote(url, access, file)
            on_failure.pop_all()
            return file, full_side
    except UnreadableImageError:
        raise
    except FileNotFoundError as error:
        # It was there when the collection was listed, so a disk or a bucket may be away.
        raise UnreadableImageError("no such file", transient=True) from error
    except Exception as error:
        # Each file system has errors of its own, and none says anything about the picture.
        raise UnreadableImageError(f"cannot be fetched: {first_line(error)}", transient=True) from error


def _copy_remote(url: str, access: Access, into: IO[bytes]) -> None:
    system, path = filesystem(url, access)
    with system.open(path, "rb", cache_type="none") as remote:
        if remote.size > MAX_IMAGE_BYTES:
            raise UnreadableImageError(f"larger than the limit of {MAX_IMAGE_BYTES >> 20:,} MB")
        shutil.copyfileobj(remote, into, SPOOL_BYTES)
    into.seek(0)


def _download_image(url: str, into: IO[bytes], gate: Gate) -> int:
    full_side = 0
    if image_service.is_service(url):
        service = image_service.described(url, _service_info(url, gate))
        url, full_side = service.image_url(), max(service.width, service.height)
    download(url, into, gate, MAX_IMAGE_BYTES)
    if is_web_page(into):
        # Such pages announce maintenance, or ask to log in.
        raise UnreadableImageError("the server sent an HTML page, not an image", transient=True)
    return full_side


def _service_info(url: str, gate: Gate) -> object:
    """A service's info.json, or None if it has none, in which case the manifest's description is used."""
    body = io.BytesIO()
    try:
        download(url, body, gate, MAX_INFO_BYTES)
        return json.load(body)
    except UnreadableImageError as error:
        if error.transient:
            raise
    except (ValueError, RecursionError):
        pass
    return None
