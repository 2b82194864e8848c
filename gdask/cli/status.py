"""`gdask status`: shows how far the last run has got."""

import json

from gdask.cli.options import Json, Store


def status(store: Store, as_json: Json = False) -> None:
    """Show how far the last run has got."""
    from gdask.cli.printing import print_table, show
    from gdask.store import status as states
    from gdask.store.location import Location

    state = states.status(Location.of(store))
    if as_json:
        print(json.dumps(state))
        return
    if state["complete"]:
        show(f"Run {state['run']} is complete ({state['date']}, gdask {state['version']}).")
    else:
        readable = f"Readers see run {state['run']}." if state["run"] else "There are no results yet."
        show(f"A run is under way, or was interrupted; repeating `gdask run` resumes it. {readable}")
    if state["images"]:
        show("Images: " + ", ".join(f"{count:,} {name}" for name, count in state["images"].items()))
    rows = [
        (name, f"{stage['done']:,}", f"{stage['total']:,}", f"{stage['cpu_seconds']:,.1f}")
        for name, stage in state["stages"].items()
    ]
    print_table(("stage", "done", "total", "CPU seconds"), rows, numeric=(1, 2, 3))
