"""Outside programs that some tests run. `make programs` installs them."""

import os
import shutil
import socket
from pathlib import Path

import pytest

INSTALLED = Path(__file__).parents[1] / ".venv" / "programs" / "bin"


def program(name):
    """The program's path. Without it the test is skipped, but in CI it fails: nothing there goes untested."""
    path = shutil.which(name) or shutil.which(name, path=INSTALLED)
    if path is None:
        reason = f"needs {name}, on PATH or in .venv/programs/bin (`make programs`, with micromamba)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return path


def free_port():
    """A loopback port for a server that is about to start.

    It is left in TIME_WAIT, where a server can bind it but the system gives it to no other test.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]
