"""Leases that keep `gdask clean` and runs apart, so that it never removes what a run is about to use.

A lease is an empty file, which even a full disk allows. Each party writes its own and only then looks for
the other's, so of two that start together at least one sees the other. Runs need not keep each other out.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from gdask.errors import GdaskError, InputError
from gdask.fingerprints import fingerprint
from gdask.store.location import Location

SUFFIX = ".lease"
RENEW_SECONDS, LAPSE_SECONDS = 20, 120
POLL_SECONDS = 0.5


@contextmanager
def running(location: Location, note: Callable[[str], None]) -> Iterator[str]:
    """Hold a run's lease, once no clean is under way. Gives the lease's name."""
    with _lease(location, "run") as name:
        others = _others(location, name)
        if "run" in others:
            note("Another run may be at work in this store. The one that ends last gives the results.")
        if "clean" in others:
            note("Waiting for `gdask clean` to end.")
            while "clean" in _others(location, name):
                time.sleep(POLL_SECONDS)
        yield name


@contextmanager
def cleaning(location: Location) -> Iterator[None]:
    """Hold a clean's lease, or raise if a run is under way."""
    with _lease(location, "clean") as name:
        if "run" in _others(location, name):
            raise InputError(
                f"{location.url}: a run is under way. Clean the store when it has ended, "
                f"or {LAPSE_SECONDS // 60} minutes after it was killed."
            )
        yield


@contextmanager
def _lease(location: Location, party: str) -> Iterator[str]:
    name = f"{party}-{_machine()}-{os.getpid()}-{secrets.token_hex(4)}{SUFFIX}"
    hasty, ended = replace(location, patience=0), threading.Event()

    def renew() -> None:
        while not ended.wait(RENEW_SECONDS):
            with suppress(GdaskError):
                hasty.write_many({name: b""})

    location.write_many({name: b""})
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield name
    finally:
        ended.set()
        # Storage that has gone away must not hold up Ctrl-C; a lease that stays behind lapses.
        remover = threading.Thread(target=_remove, args=(hasty, name), daemon=True)
        remover.start()
        remover.join(timeout=5)


def _remove(location: Location, name: str) -> None:
    with suppress(GdaskError):
        location.remove([name])


def _others(location: Location, own: str) -> set[str]:
    """The parties that hold a lease. Those that have lapsed are removed."""
    # The time is taken from the store, since machines' clocks differ.
    location.write_many({own: b""})
    leases = {name: entry for name, entry in location.children().items() if name.endswith(SUFFIX)}
    now = max((entry.changed for entry in leases.values()), default=0)
    lapsed = [name for name in leases if now - leases[name].changed > LAPSE_SECONDS or _has_died(name)]
    location.remove(lapsed)
    return {name.partition("-")[0] for name in leases if name not in (own, *lapsed)}


def _has_died(name: str) -> bool:
    process = name.partition(f"-{_machine()}-")[2].partition("-")[0]
    return process.isdecimal() and not psutil.pid_exists(int(process))


def _machine() -> str:
    """Where a process id means the same. Containers may share a host name, but not a pid namespace."""
    return fingerprint(socket.gethostname(), Path("/proc/self/ns/pid").resolve().name)[:8]
