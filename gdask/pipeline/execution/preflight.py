"""Whether a worker sees the same store and sources as the driver, and waiting for a source that is away."""

import os
import socket
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from gdask.catalogue.catalogue import Catalogue
from gdask.errors import GdaskError, InputError
from gdask.io.access import Access
from gdask.io.locations import filesystem, is_http, is_local, local_path, split_page
from gdask.store.location import PAUSE_SECONDS, Location, is_refusal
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
        _check(self)


def samples_of(catalogue: Catalogue) -> tuple[tuple[Access, tuple[str, ...]], ...]:
    """A few of each source's files that the driver has seen."""
    images = catalogue.images
    seen = images.loc[(images["_status"] == "") & (images["_stamp"] != ""), ["_access", "_url"]]
    sources = []
    for number, urls in seen.groupby("_access")["_url"]:
        spread = [split_page(url)[0] for url in urls.iloc[:: max(len(urls) // SAMPLES, 1)]]
        sources.append((catalogue.access[int(number)], tuple(url for url in spread if not is_http(url))))
    return tuple(source for source in sources if source[1])


@lru_cache(maxsize=8)
def _check(reach: Preflight) -> None:
    """Once a process and run, since a worker may join at any time."""
    worker = f"a worker on {socket.gethostname()}"
    try:
        fault = "" if reach.store.read(reach.lease) is not None else "cannot see this store."
    except InputError as error:
        fault = f"cannot read this store: {str(error).removeprefix(f'{reach.store.url}: ')}"
    if fault:
        raise InputError(f"{reach.store.url}: {worker} {fault} {_advice(reach.store.url)}")
    for access, urls in reach.sources:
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


def wait_for_source(url: str, access: Access, patience: float) -> None:
    """Returns once the storage that holds `url` answers about another file, if only that there is none."""
    give_up = time.monotonic() + patience
    while True:
        try:
            system, path = filesystem(url, access)
            system.info(f"{path}.absent")
            return
        except Exception as error:  # Each file system has errors of its own.
            if is_refusal(error):
                return
            if time.monotonic() >= give_up:
                cause = first_line(error).rstrip(".")
                raise GdaskError(f"{url}: {cause}. Mend that, and repeat the command.") from error
        time.sleep(PAUSE_SECONDS)


def _advice(url: str) -> str:
    return MOUNT if is_local(url) else ENVIRONMENT
