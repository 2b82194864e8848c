"""Lists files without reading them, each with a stamp (size and time or ETag) that changes with it."""

import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from gdask.io.access import Access
from gdask.io.locations import filesystem, is_http, is_local, local_path
from gdask.io.retry import source_error

# Besides hidden ones: folders in which macOS, Synology and Windows keep thumbnails and deleted files.
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})
# With more folders than this, one listing of all below their common parent takes fewer requests.
MAX_FOLDER_LISTINGS = 50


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
    buckets = defaultdict(list)
    for url in urls:
        if is_local(url):
            if stamp := _local_stamp(local_path(url)):
                stamps[url] = stamp
        elif is_http(url):
            stamps[url] = ""
        else:
            buckets[tuple(url.split("/", 3)[:3])].append(url)
    for inside in buckets.values():
        try:
            stamps |= _stamps_in_bucket(inside, access)
        except PermissionError:
            # Public buckets often let anyone read a file, and nobody list them.
            stamps |= dict.fromkeys(inside, "")
        except Exception as error:
            raise source_error(inside[0], error) from error
    return stamps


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
