"""Serializes a task's function to bytes, which only the task itself unpickles on its worker.

A worker that fails to unpickle a task is closed for good, with its nanny, and the driver never hears why.
This way, the same failure is an ordinary error with a message. The scheduler need not import gdask either.
"""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import cloudpickle

VERSION = version("gdask")


def serialize_task(name: str, check: Callable[[], None], work: Callable[..., Any]) -> Callable[..., Any]:
    """A function that runs `check`, then `work`. It raises ImportError where gdask is missing or differs."""
    ours, payload = VERSION, cloudpickle.dumps((check, work))

    def deserialized(*arguments: object) -> Any:
        # A nested function travels whole, so it also runs where gdask is missing.
        import pickle
        import socket
        from importlib import metadata

        worker = f"A worker on {socket.gethostname()}"
        theirs = next((f"gdask {each.version}" for each in metadata.distributions(name="gdask")), "no gdask")
        if theirs != f"gdask {ours}":
            raise ImportError(f"{worker} has {theirs}, and this is {ours}. Install the same.")
        try:
            check, work = pickle.loads(payload)
        except Exception as error:
            message = f"{worker} cannot load gdask: {error}. Mend its installation, and start it again."
            raise ImportError(message) from error
        check()
        return work(*arguments)

    deserialized.__name__ = name
    return deserialized
