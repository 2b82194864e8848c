"""Lists files without reading them, each with a stamp (size and time or ETag) that changes with it."""

import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

from gdask.io.access import Access
from gdask.io.archives import member_stamps
from gdask.io.locations import filesystem, is_http, is_local, local_path, split_member
from gdask.io.retry import source_error

# Besides hidden ones: folders in which macOS, Synology and Windows keep thumbnails and deleted files.
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})
# With more folders than this, one listing of all below their common parent takes fewer requests.
MAX_FOLDER_LISTINGS = 50
# Files to try where a bucket cannot be listed. There, one that is missing is denied too.
SAMPLES = 8


def is_hidden(name: str) -> bool:
    """Whether a file or folder is hidden, or belongs to the operating system."""
    return name.startswith(".") or name in SYSTEM_FOLDERS


def is_folder(url: str, access: Access) -> bool:
    """Whether a URL names a folder or a bucket prefix."""
    if is_local(url):
        return os.path.isdir(local_path(url))  # noqa: PTH112 (Path.is_dir raises on an overlong name)
    if is_http(url):
        return False
    try:
        system, path = filesystem(url, access)
        return bool(system.info(path)["type"] == "directory")
    except Exception as error:
        raise source_error(url, error) from error


def files_below(folder: str, access: Access) -> dict[str, str]:
    """The stamp of every file that is not hidden, by its path relative to the folder."""
    try:
        if is_local(folder):
            return dict(_walk(local_path(folder), "", frozenset()))
        system, root = filesystem(folder, access)
        found = system.find(root, detail=True)
    except Exception as error:
        raise source_error(getattr(error, "filename", None) or folder, error) from error
    start = len(root.rstrip("/")) + 1
    return {
        path[start:]: _remote_stamp(info)
        for path, info in found.items()
        if not any(map(is_hidden, path[start:].split("/")))
    }


def _walk(folder: str, prefix: str, above: frozenset[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """Yields each file's path and stamp, following symbolic links but no cycle. A broken link's is ""."""
    status = os.stat(folder)  # noqa: PTH116
    identity = (status.st_dev, status.st_ino)
    if identity in above:
        return
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not is_hidden(entry.name) and entry.name != "lost+found"]
    for entry in entries:
        if (stamp := _local_stamp(entry.path)) or not os.path.isdir(entry.path):  # noqa: PTH112
            yield prefix + entry.name, stamp
        else:
            yield from _walk(entry.path, f"{prefix}{entry.name}/", above | {identity})


def stamps_of(urls: Iterable[str], access: Access) -> dict[str, str]:
    """The stamp of each URL that exists. It is "" where only a request could tell, as on the web."""
    stamps: dict[str, str] = {}
    buckets, archives = defaultdict(list), defaultdict(list)
    for url in urls:
        archive, member = split_member(url)
        if member:
            archives[archive].append((url, member))
        elif is_local(url):
            if stamp := _local_stamp(local_path(url)):
                stamps[url] = stamp
        elif is_http(url):
            stamps[url] = ""
        else:
            buckets[tuple(url.split("/", 3)[:3])].append(url)
    for inside in buckets.values():
        try:
            stamps |= _stamps_in_bucket(inside, access)
        except PermissionError as denial:
            # Public buckets often let anyone read a file, and nobody list them.
            if all(_is_denied(url, access) for url in inside[:: -(-len(inside) // SAMPLES)]):
                raise source_error(inside[0], denial) from denial
            stamps |= dict.fromkeys(inside, "")
        except Exception as error:
            raise source_error(inside[0], error) from error
    for archive in stamps_of(archives, access) if archives else ():
        with suppress(BadZipFile):
            members = member_stamps(archive, access)
            stamps |= {url: members[member] for url, member in archives[archive] if member in members}
    return stamps


def has_changed(url: str, stamp: str, access: Access) -> bool:
    """Whether a file's stamp is no longer the listed one. False if there is none, or storage is away."""
    if not stamp:
        return False
    archive, member = split_member(url)
    try:
        if member:
            return member_stamps(archive, access).get(member) != stamp
        if is_local(url):
            return _local_stamp(local_path(url)) != stamp
        system, path = filesystem(url, access)
        info = system.info(path)
    except Exception:
        return False
    # Without an ETag, a file system may spell one time in two ways.
    return _remote_stamp(info) != stamp if "ETag" in info else not stamp.startswith(f"{info['size']}:")


def _is_denied(url: str, access: Access) -> bool:
    try:
        system, path = filesystem(url, access)
        system.cat_file(path, 0, 1)
    except PermissionError:
        return True
    except OSError:
        pass  # Reading the image will say what is wrong with it.
    return False


def _stamps_in_bucket(urls: list[str], access: Access) -> dict[str, str]:
    system, first = filesystem(urls[0], access)
    scheme = urls[0].partition("://")[0] + "://"
    root = "/" if first.startswith("/") else ""
    paths = {root + url.removeprefix(scheme).lstrip("/"): url for url in urls}
    folders = sorted({posixpath.dirname(path) for path in paths})
    found = []
    if len(folders) > MAX_FOLDER_LISTINGS:
        found = list(system.find(posixpath.commonpath(folders), detail=True).values())
    else:
        for folder in folders:
            try:
                found += system.ls(folder, detail=True)
            except FileNotFoundError:
                continue
    return {
        paths[info["name"]]: _remote_stamp(info)
        for info in found
        if info["name"] in paths and info["type"] == "file"
    }


def _local_stamp(path: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of 500,000 files costs more than the call)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}" if stat.S_ISREG(status.st_mode) else ""


def _remote_stamp(info: dict[str, Any]) -> str:
    versions = (info.get(key) for key in ("ETag", "etag", "LastModified", "mtime", "created"))
    version = str(next(filter(None, versions), "")).strip('"')
    return f"{info['size']}:{version}"
