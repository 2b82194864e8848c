"""`gdask clean`: removes the stored results that the current run does not use."""

from gdask.cli.options import Store


def clean(store: Store) -> None:
    """Remove what the current results no longer need."""
    from gdask.cli.printing import say
    from gdask.store import clean as cleaning
    from gdask.store.location import Location
    from gdask.wording import counted

    segments, size = cleaning.clean(Location.of(store))
    say(f"Removed {counted(segments, 'segment')}, {size / 1e6:,.1f} MB.")
