"""Reads a catalogue, manifest or list whole, from a disk, a bucket or the web."""

import io
from contextlib import suppress
from pathlib import Path

import psutil

from gdask.errors import GdaskError, InputError, UnreadableImageError
from gdask.io.access import Access
from gdask.io.compression import gunzip
from gdask.io.http import Gate, download, open_gate
from gdask.io.locations import filesystem, is_http, is_local, local_path
from gdask.io.retry import source_error

# A catalogue of 500,000 images with 2 kB about each.
MAX_DOCUMENT_BYTES = 1 << 30
# Reading such a catalogue takes about 7 bytes of memory for each of its own.
MEMORY_A_BYTE = 10
# Where a container's memory is limited, under cgroups 2 and 1.
MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def read_document(url: str, access: Access, gate: Gate = open_gate) -> tuple[bytes, str]:
    """A document's bytes, and its URL after redirects, against which its references resolve."""
    limit = min(MAX_DOCUMENT_BYTES, _memory() // MEMORY_A_BYTE)
    try:
        if is_http(url):
            body = io.BytesIO()
            url = download(url, body, gate, limit)
            return body.getvalue(), url
        system, path = (None, "") if is_local(url) else filesystem(url, access)
        if (system.size(path) if system else Path(local_path(url)).stat().st_size) <= limit:
            body = io.BytesIO(system.cat_file(path) if system else Path(local_path(url)).read_bytes())
            gunzip(body, limit)
            return body.getvalue(), url
    except UnreadableImageError as error:
        raise (GdaskError if error.transient else InputError)(f"{url}: {error}.") from error
    except Exception as error:
        raise source_error(url, error) from error
    why = ", a tenth of the memory here" if limit < MAX_DOCUMENT_BYTES else ""
    raise InputError(
        f"{url}: larger than the limit of {limit >> 20:,} MB for a list{why}. Leave out its longest columns."
    )


def _memory() -> int:
    """The bytes that this process may use: the machine's, its container's, or what `ulimit -v` leaves."""
    limits = [psutil.virtual_memory().total]
    for path in MEMORY_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    if hasattr(psutil, "RLIMIT_AS") and (most := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(max(most - psutil.Process().memory_info().vms, 0))
    return min(limits)
