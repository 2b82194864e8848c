"""Prints the summary at the end of `gdask run`."""

import shlex

from gdask.cli.printing import say
from gdask.results.answers import FEW_LEAVES, TOO_FEW
from gdask.results.reader import RunReader
from gdask.results.reliability import reliability_notes
from gdask.store.location import Location
from gdask.wording import counted

FAILURES_SHOWN = CAUTIONS_SHOWN = 5


def summarise(store: str) -> None:
    """Print the current run's counts, its first failures, and the commands to try next."""
    reader, store = RunReader(Location.of(store)), shlex.quote(store)
    counts = reader.run.images
    say(f"\nRun {reader.run.id} is complete.")
    say("Images: " + ", ".join(f"{count:,} {status}" for status, count in counts.items()) + ".")
    if counts["failed"]:
        failed = reader.manifest.column("status") == "failed"
        names, reasons = (
            reader.manifest.column(name)[failed][:FAILURES_SHOWN] for name in ("image", "reason")
        )
        for name, reason in zip(names, reasons, strict=True):
            say(f"  failed: {name}: {reason}")
        if counts["failed"] > FAILURES_SHOWN:
            say(f"  For the others: gdask export {store} images images.csv")
    _list_cautions(reader, store)
    if not reader.leaves:
        say("No image has writing to compare. `gdask inspect IMAGE steps.png` shows what gdask sees in one.")
        return
    found = reader.segment(reader.run.paths.joins).about
    joins = counted(found["joins"], "proposed join")
    say(f"Leaves: {len(reader.leaves):,}, of which {found['leaves']:,} are in {joins}.")
    if reader.run.paths.fits and (fitted := reader.segment(reader.run.paths.fits).about)["likely"]:
        say(f"Edges: {counted(fitted['likely'], 'likely fit')}, in {counted(fitted['sheets'], 'sheet')}.")
    if len(reader.leaves) < FEW_LEAVES:
        say(TOO_FEW)
    else:
        for note in reliability_notes(reader.run.reliability):
            say(note)
    pairs = reader.segment(reader.run.paths.joins).read("pairs", 0, 1)
    example = reader.leaves.shelfmark[pairs[0, 0] if len(pairs) else 0]
    say(f"\nNext:\n  gdask query {store} {shlex.quote(example)}")
    say(f"  gdask export {store} joins joins.xlsx\n  gdask serve {store}")


def _list_cautions(reader: RunReader, store: str) -> None:
    images = reader.manifest.columns("image", "caution", "doubt")
    doubtful = images[images["caution"] != ""].sort_values("doubt", ascending=False, kind="stable")
    if len(doubtful):
        say(f"The preparation of {counted(len(doubtful), 'image')} is in doubt, worst first:")
        for record in doubtful[:CAUTIONS_SHOWN].itertuples():
            say(f"  {record.image}: {record.caution}")
        say(f"  See and correct them under Photographs in `gdask serve {store}`, or with --corrections FILE.")
