import sys
from typing import NamedTuple

import pytest

from gdask.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, which has already imported everything."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gdask", *map(str, arguments)])
        monkeypatch.setattr("signal.signal", lambda *arguments: None)
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
