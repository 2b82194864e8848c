"""Everything public, a line each. `python -m tests.surface STORE` prints it."""

import dataclasses
import inspect
import sys
import tempfile
from pathlib import Path

import typer.main

import gdask
from gdask.cli.main import app
from gdask.results.tables import TABLES
from tests.web.library import Site


def parameters(name, function):
    """A parameter that is new must come last or by keyword, and have a default."""
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else position
        yield f"python {name} {place} {each.replace(annotation=each.empty)}"


def python(results):
    yield from (f"python gdask.{name}" for name in gdask.__all__)
    for name in ("run", "open", "consolidate"):
        yield from parameters(f"gdask.{name}", getattr(gdask, name))
    yield from parameters("Config.load", gdask.Config.load)
    yield from parameters("config.overridden", gdask.Config().overridden)
    for name in (name for name in dir(results) if name[0] != "_"):
        yield f"python results.{name}"
        if callable(method := getattr(results, name)):
            yield from parameters(f"results.{name}", method)
    answer = results.query(results.table("images")["shelfmark"][0])
    for name, value in (("answer", answer), ("consolidation", gdask.consolidate([[0]]))):
        yield from (f"field {name}.{field.name}" for field in dataclasses.fields(value) if field.repr)


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"command {name}"
        for position, each in enumerate(command.params):
            is_option = each.opts[0].startswith("-")
            yield f"option {name} {each.opts[0]}" if is_option else f"argument {name} {position} {each.name}"


def settings(values, prefix=""):
    for name, value in values.items():
        yield from (
            settings(value, f"{prefix}{name}.")
            if isinstance(value, dict) and value
            else [f"setting {prefix}{name}"]
        )


def routes(store):
    with tempfile.TemporaryDirectory() as folder:
        described = Site(store, Path(folder, "verdicts.sqlite")).app.openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            yield f"route {method} {path}"
            yield from (f"parameter {method} {path} {each['name']}" for each in route.get("parameters", ()))
    for name, schema in described["components"]["schemas"].items():
        yield from (f"json {name}.{field}" for field in schema.get("properties", ()))


def surface(store):
    results = gdask.open(store)
    columns = [f"column {table} {column}" for table in TABLES for column in results.table(table)]
    return [*python(results), *commands(), *settings(gdask.Config().model_dump()), *columns, *routes(store)]


if __name__ == "__main__":
    print(*surface(sys.argv[1]), sep="\n")
