"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Store = Annotated[
    str, typer.Argument(metavar="STORE", help="The results' folder, or a URL such as s3://bucket/prefix.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Settings = Annotated[
    str | None,
    typer.Option("--config", metavar="PRESET|FILE", help="default, wolf2009, levy, or a TOML file."),
]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Local worker processes; by default one for each core.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster.")]
Joins = Annotated[str, typer.Argument(metavar="JOINS", help="A table of known joins.")]
ReportFolder = Annotated[
    Path | None, typer.Option("--report", metavar="DIR", help="Write the tables and plots into this folder.")
]
