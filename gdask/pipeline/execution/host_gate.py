"""Limits the requests that all of a cluster's workers together make to one web host."""

from functools import lru_cache

from distributed import Semaphore, get_worker


def host_gate(requests: int, host: str) -> Semaphore:
    """A context manager that admits so many requests at a time, as counted by the scheduler."""
    return _semaphore(get_worker().id, requests, host)


@lru_cache(maxsize=256)
def _semaphore(worker: str, requests: int, host: str) -> Semaphore:
    """Each worker has its own handle, even where several share a process."""
    return Semaphore(max_leases=requests, name=f"gdask-{requests}-{host}")
