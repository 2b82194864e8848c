"""Getting a photograph, or a document that lists photographs, from wherever it lies."""

import io
import json
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from gdask.catalogue.iiif import image_service
from gdask.errors import UnreadableImageError
from gdask.images.decode import Photograph, decode, is_web_page
from gdask.io.access import ONLY_HTTP, Access
from gdask.io.http import Gate, download, open_gate
from gdask.io.locations import filesystem, is_http, is_local, local_path, split_page
from gdask.wording import first_line

# The largest image allowed, uncompressed at 16 bits in four channels, with its pyramid.
MAX_IMAGE_BYTES = 4 << 30
MAX_INFO_BYTES = 4 << 20
# A larger download goes to a temporary file, to leave the memory to its pixels.
SPOOL_BYTES = 64 << 20


def fetch(url: str, access: Access, gate: Gate = open_gate) -> IO[bytes]:
    """The image's file, seekable and at its start. The caller closes it."""
    return _fetch(split_page(url)[0], access, gate)[0]


def read_photograph(url: str, access: Access, gate: Gate = open_gate) -> Photograph:
    """Every HTTP request is made inside `gate(host)`. Raises only UnreadableImageError."""
    url, page = split_page(url)
    file, full_side = _fetch(url, access, gate)
    with file:
        photograph = decode(file, page)
    if not full_side:
        return photograph
    return replace(photograph, reduction=full_side / max(photograph.pixels.shape[:2]))


def _fetch(url: str, access: Access, gate: Gate) -> tuple[IO[bytes], int]:
    """Also the longer side of the whole photograph, where an image service may have scaled it, or 0."""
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
    """A service's info.json, or nothing if it has none: what the manifest said must then do."""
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
