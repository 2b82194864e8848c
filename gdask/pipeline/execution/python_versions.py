"""Refuses a cluster that runs another Python, where a task's bytecode would crash its worker."""

import sys
from typing import Any

from distributed import Client

from gdask.errors import GdaskError

OWN = ".".join(map(str, sys.version_info[:2]))


def require_same_python(client: Client) -> None:
    """Raises unless the scheduler and every worker have this Python. Asking sends them no code."""
    stated: Any = client.get_versions()
    parties = {"The scheduler": stated["scheduler"]}
    parties |= {f"The worker at {address}": each for address, each in stated["workers"].items()}
    for party, versions in parties.items():
        theirs = ".".join(versions["host"]["python"].split(".")[:2])
        if theirs != OWN:
            raise GdaskError(f"{party} has Python {theirs}, and this is {OWN}. Use the same everywhere.")
