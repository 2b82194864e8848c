"""Lists and reads the members of a ZIP archive, on a disk or in a bucket."""

import shutil
from functools import lru_cache
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from gdask.errors import UnreadableImageError
from gdask.io.access import Access
from gdask.io.locations import filesystem, is_local, local_path
from gdask.io.retry import source_error
from gdask.wording import first_line

# General purpose bits 0 and 11 (APPNOTE, 4.4.4).
ENCRYPTED, NAME_IS_UTF8 = 1, 1 << 11
BLOCK_BYTES = 4 << 20


def is_archive_name(path: str) -> bool:
    """Whether the path ends in .zip."""
    return path[-4:].lower() == ".zip"


def open_seekable(url: str, access: Access, block_bytes: int = BLOCK_BYTES) -> IO[bytes]:
    """Opens a file on a disk or in a bucket, of which only the parts that are read are fetched."""
    if is_local(url):
        return Path(local_path(url)).open("rb")
    system, path = filesystem(url, access)
    return system.open(path, "rb", block_size=block_bytes)


def member_stamps(url: str, access: Access) -> dict[str, str]:
    """Each member's size and CRC-32, by its name. Raises BadZipFile if the file is no archive."""
    return _stamps(_listed(url, access))


@lru_cache(maxsize=4)
def _stamps(archive: ZipFile) -> dict[str, str]:
    members = (each for each in archive.infolist() if not each.is_dir())
    return {each.filename: f"{each.file_size}:{each.CRC:08x}" for each in members}


def member_paths(url: str, access: Access, encoding: str) -> dict[str, str]:
    """Each member's path as its author saw it, by its name.

    A name that is not marked as UTF-8 should be in code page 437, but archivers write their system's own.
    """
    paths = {}
    for each in _listed(url, access).infolist():
        path = each.filename
        if not each.flag_bits & NAME_IS_UTF8:
            path = path.encode("cp437").decode(encoding or "utf-8", "backslashreplace")
        paths[each.filename] = path
    return paths


def copy_member(url: str, member: str, access: Access, into: IO[bytes], max_bytes: int) -> None:
    """Unpacks one member into an empty file. Raises UnreadableImageError if the archive is at fault."""
    try:
        archive = _archive(url, access)
        entry = archive.getinfo(member)
        if entry.flag_bits & ENCRYPTED:
            raise UnreadableImageError("locked by the archive's password")
        if entry.file_size > max_bytes:
            raise UnreadableImageError(f"larger than the limit of {max_bytes >> 20:,} MB")
        with archive.open(entry) as packed:
            shutil.copyfileobj(packed, into, BLOCK_BYTES)
    except KeyError as error:
        raise FileNotFoundError(member) from error
    except (BadZipFile, ZlibError, EOFError, NotImplementedError) as error:
        raise UnreadableImageError(f"cannot be unpacked: {first_line(error)}") from error
    into.seek(0)


def _listed(url: str, access: Access) -> ZipFile:
    try:
        return _archive(url, access)
    except BadZipFile:
        raise
    except (UnicodeError, NotImplementedError) as error:
        raise BadZipFile(first_line(error)) from error
    except Exception as error:
        raise source_error(url, error) from error


def _archive(url: str, access: Access) -> ZipFile:
    if is_local(url):
        status = Path(local_path(url)).stat()
        return _opened(url, access, (status.st_ino, status.st_size, status.st_ctime_ns))
    system, path = filesystem(url, access)
    return _opened(url, access, system.ukey(path))


@lru_cache(maxsize=4)
def _opened(url: str, access: Access, version: object) -> ZipFile:
    """Kept open, since a large archive's directory takes longer to read than a member."""
    return ZipFile(local_path(url) if is_local(url) else open_seekable(url, access))
