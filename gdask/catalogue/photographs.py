"""Fetches and decodes a photograph from a disk, object storage, the web or a IIIF image service."""

import io
import json
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

from gdask.catalogue.iiif import image_service
from gdask.catalogue.iiif.best_picture import best_picture, with_region
from gdask.errors import InputError, UnreadableImageError
from gdask.images.decode import Decoder, Photograph, Source, is_web_page
from gdask.images.pdf import is_pdf_name
from gdask.images.regions import rotated
from gdask.io.access import ONLY_HTTP, Access
from gdask.io.archives import copy_member
from gdask.io.http import FORBIDDEN, Gate, RefusedError, download, open_gate
from gdask.io.locations import (
    file_of,
    filesystem,
    is_http,
    is_local,
    local_path,
    split_member,
    split_page,
    split_region,
)
from gdask.io.retry import is_refusal, with_attempts, with_patience
from gdask.wording import first_line

# The largest image allowed, uncompressed at 16 bits in four channels, with its pyramid.
MAX_IMAGE_BYTES = 4 << 30
MAX_INFO_BYTES = 4 << 20
# A larger download goes to a temporary file, to leave the memory to its pixels.
SPOOL_BYTES = 64 << 20
# For a file in object storage, which is waited for between them.
STORAGE_ATTEMPTS = 3

T = TypeVar("T")


def fetch(url: str, access: Access, gate: Gate = open_gate) -> IO[bytes]:
    """Opens an image's file, downloaded or unpacked if need be. It is seekable, and the caller closes it."""
    url = file_of(url)
    if access.http_only and not is_http(url):
        raise UnreadableImageError(ONLY_HTTP)
    archive, member = split_member(url)
    try:
        if is_local(url) and not member:
            return Path(local_path(url)).open("rb")
        with ExitStack() as on_failure:
            file = on_failure.enter_context(SpooledTemporaryFile(SPOOL_BYTES))
            if member:
                copy_member(archive, member, access, file, MAX_IMAGE_BYTES)
            elif is_http(url):
                _download_image(url, file, gate)
            else:
                _copy_remote(url, access, file)
            on_failure.pop_all()
            return file
    except UnreadableImageError:
        raise
    except FileNotFoundError as error:
        # It was there when the collection was listed, so a disk or a bucket may be away.
        raise UnreadableImageError("no such file", transient=True) from error
    except Exception as error:
        # Each file system has errors of its own, and none says anything about the picture.
        raise UnreadableImageError(f"cannot be fetched: {first_line(error)}", transient=True) from error


def read_photograph(url: str, access: Access) -> Photograph:
    """Fetches and decodes a photograph. See `with_source`."""
    return with_source(lambda source: source(), url, access)


def with_source(
    use: Callable[[Source], T], url: str, access: Access, gate: Gate = open_gate, patience: float = 0
) -> T:
    """Lets `use` read a photograph at several sizes, making every HTTP request inside `gate(host)`.

    Raises UnreadableImageError. Object storage that is away says nothing about the image: given `patience`,
    it is waited for that many seconds, and if it stays away a plain GdaskError is raised, to stop the run.
    """

    def attempt() -> T:
        with closing(_LastFile(access, gate)) as files:
            return use(_source(url, files))

    if not patience or is_local(url) or is_http(url):
        return attempt()
    wait = partial(_wait_for_storage, split_member(file_of(url))[0], access, patience)
    return with_attempts(attempt, _may_be_outage, STORAGE_ATTEMPTS, before_retry=wait)


@dataclass
class _LastFile:
    """Reads pictures by their addresses. The last stays open, so another size of it needs no second fetch."""

    access: Access
    gate: Gate
    _open: tuple[str, Decoder] | None = None

    def read(self, url: str) -> Photograph:
        whole, region, _ = split_region(url)
        if not self._open or self._open[0] != url:
            self.close()
            name, page = split_page(whole)
            self._open = url, Decoder(fetch(url, self.access, self.gate), page, reads_pdf=is_pdf_name(name))
        return with_region(self._open[1](), region)

    def close(self) -> None:
        if self._open:
            self._open[1].file.close()
            self._open = None


def _source(url: str, files: _LastFile) -> Source:
    read = partial(files.read, url)
    if is_http(url) and image_service.is_service(url):
        read = partial(best_picture, image_service.described(url, _service_info(url, files.gate)), files.read)
    rotation = split_region(url)[2]

    def turned() -> Photograph:
        photograph = read()
        return photograph.with_pixels(rotated(photograph.pixels, rotation))

    return turned if rotation else read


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


def _copy_remote(url: str, access: Access, into: IO[bytes]) -> None:
    system, path = filesystem(url, access)
    with system.open(path, "rb", cache_type="none") as remote:
        if remote.size > MAX_IMAGE_BYTES:
            raise UnreadableImageError(f"larger than the limit of {MAX_IMAGE_BYTES >> 20:,} MB")
        shutil.copyfileobj(remote, into, SPOOL_BYTES)
    into.seek(0)


def _download_image(url: str, into: IO[bytes], gate: Gate) -> None:
    download(url, into, gate, MAX_IMAGE_BYTES)
    if is_web_page(into):
        # Such pages announce maintenance, or ask to log in.
        raise UnreadableImageError("the server sent an HTML page, not an image", transient=True)


def _service_info(url: str, gate: Gate) -> object:
    """A service's info.json, or None if it gives none, in which case the manifest's description is used."""
    body = io.BytesIO()
    try:
        download(url, body, gate, MAX_INFO_BYTES)
        return json.load(body)
    except UnreadableImageError as error:
        # Some servers close the description and leave the picture open.
        if error.transient and not (isinstance(error, RefusedError) and error.status in FORBIDDEN):
            raise
    except (ValueError, RecursionError):
        pass
    return None
