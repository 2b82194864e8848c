"""Checks that a worker sees the same store and sources as the driver, before it does any work."""

import os
import socket
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from gdask.catalogue.catalogue import Catalogue
from gdask.errors import InputError
from gdask.io.access import Access
from gdask.io.locations import file_of, filesystem, is_http, is_local, local_path, split_member
from gdask.io.retry import is_refusal
from gdask.store.location import Location
from gdask.wording import first_line

# Of each source. One file may be gone or forbidden without the worker being at fault.
SAMPLES = 4
MOUNT = "Mount it there under the same name, or use object storage."
ENVIRONMENT = "Give the workers the same endpoint and credentials in their environment."


@dataclass(frozen=True)
class Preflight:
    """What a worker must be able to read."""

    store: Location
    # Only this run's store has it. A folder of the same name on another disk does not.
    lease: str
    sources: tuple[tuple[Access, tuple[str, ...]], ...] = ()

    def check(self) -> None:
        """Raise an InputError that says what this worker cannot read."""
        _check(self)


def samples_of(catalogue: Catalogue) -> tuple[tuple[Access, tuple[str, ...]], ...]:
    """A few of each source's files that the driver has seen."""
    images = catalogue.images
    seen = images.loc[(images["status"] == "") & (images["stamp"] != ""), ["access", "url"]]
    sources = []
    for number, urls in seen.groupby("access")["url"]:
        spread = [split_member(file_of(url))[0] for url in urls.iloc[:: max(len(urls) // SAMPLES, 1)]]
        sources.append((catalogue.access[number], tuple(url for url in spread if not is_http(url))))
    return tuple(source for source in sources if source[1])


@lru_cache(maxsize=8)
def _check(preflight: Preflight) -> None:
    """Once a process and run, since a worker may join at any time."""
    worker = f"a worker on {socket.gethostname()}"
    try:
        fault = "" if preflight.store.read(preflight.lease) is not None else "cannot see this store."
    except InputError as error:
        fault = f"cannot read this store: {str(error).removeprefix(f'{preflight.store.url}: ')}"
    if fault:
        raise InputError(f"{preflight.store.url}: {worker} {fault} {_advice(preflight.store.url)}")
    for access, urls in preflight.sources:
        if all(fault := _refusal(url, access) for url in urls):
            raise InputError(f"{urls[-1]}: {worker} cannot see this file: {fault}. {_advice(urls[-1])}")


def _refusal(url: str, access: Access) -> str:
    try:
        if is_local(url):
            Path(local_path(url)).stat()
            return "" if os.access(local_path(url), os.R_OK) else "Permission denied"
        system, path = filesystem(url, access)
        system.info(path)
    except FileNotFoundError:
        return "it is not there"
    except Exception as error:  # An outage is waited for where the photographs are read.
        return first_line(error).rstrip(".") if is_refusal(error) else ""
    return ""


def _advice(url: str) -> str:
    return MOUNT if is_local(url) else ENVIRONMENT
