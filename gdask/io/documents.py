"""Reads a catalogue, manifest or list whole, from a disk, a bucket or the web."""

import io
from pathlib import Path

from gdask.errors import GdaskError, InputError, UnreadableImageError
from gdask.io.access import Access
from gdask.io.http import Gate, download, open_gate
from gdask.io.locations import filesystem, is_http, is_local, local_path
from gdask.io.retry import source_error

# A catalogue of 500,000 images with 2 kB about each.
MAX_DOCUMENT_BYTES = 1 << 30


def read_document(url: str, access: Access, gate: Gate = open_gate) -> tuple[bytes, str]:
    """A document's bytes, and its URL after redirects, against which its references resolve."""
    try:
        if is_http(url):
            body = io.BytesIO()
            url = download(url, body, gate, MAX_DOCUMENT_BYTES)
            return body.getvalue(), url
        system, path = (None, "") if is_local(url) else filesystem(url, access)
        if (system.size(path) if system else Path(local_path(url)).stat().st_size) <= MAX_DOCUMENT_BYTES:
            return (system.cat_file(path) if system else Path(local_path(url)).read_bytes()), url
    except UnreadableImageError as error:
        raise (GdaskError if error.transient else InputError)(f"{url}: {error}.") from error
    except Exception as error:
        raise source_error(url, error) from error
    raise InputError(f"{url}: larger than the limit of {MAX_DOCUMENT_BYTES >> 20:,} MB for a list.")
