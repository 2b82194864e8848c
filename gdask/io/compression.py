"""Unpacks gzip, in which servers send documents unasked, and people keep large ones."""

import gzip
import shutil
import zlib
from tempfile import SpooledTemporaryFile
from typing import IO

from gdask.errors import UnreadableImageError
from gdask.wording import first_line

SIGNATURE = b"\x1f\x8b\x08"
BLOCK_BYTES = 1 << 20


def gunzip(file: IO[bytes], max_bytes: int) -> None:
    """Replaces a file's content by what it unpacks to, if it is gzip, and leaves the file at its start."""
    file.seek(0)
    if file.read(len(SIGNATURE)) == SIGNATURE:
        with SpooledTemporaryFile(BLOCK_BYTES) as packed:
            file.seek(0)
            shutil.copyfileobj(file, packed)
            packed.seek(0)
            file.seek(0)
            file.truncate()
            _unpack(packed, file, max_bytes)
    file.seek(0)


def _unpack(packed: IO[bytes], into: IO[bytes], max_bytes: int) -> None:
    try:
        with gzip.GzipFile(fileobj=packed, mode="rb") as unpacked:
            while block := unpacked.read(BLOCK_BYTES):
                into.write(block)
                if into.tell() > max_bytes:
                    raise UnreadableImageError(f"unpacks to more than the limit of {max_bytes >> 20:,} MB")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UnreadableImageError(f"gzip that cannot be unpacked: {first_line(error)}") from error
