"""The `gdask` command. Each command imports what it needs, so that `--help` is instant."""

import os
import signal
import sys
from typing import Annotated

import typer

from gdask.cli import assemble, benchmark, clean, demo, evaluate, export, inspect, query, run, serve, status
from gdask.errors import GdaskError, InputError

app = typer.Typer(
    help="Find joins among photographs of torn manuscript leaves. To see it work: gdask demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    run.run,
    status.status,
    query.query,
    export.export,
    assemble.assemble,
    evaluate.evaluate,
    benchmark.benchmark,
    inspect.inspect,
    serve.serve,
    clean.clean,
    demo.demo,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gdask {version('gdask')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. A fault in the input exits with 2, and any other of gdask's errors with 1."""
    # Kubernetes and Slurm stop a job with SIGTERM, which should leave as little behind as Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        app(prog_name="gdask")
    except GdaskError as error:
        print(f"gdask: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except BrokenPipeError:
        # The reader, such as head, has had enough; Python would complain again as it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
