"""Stops a run that would replace good results with poor ones, because many images are gone or unreadable."""

from contextlib import suppress

import pandas as pd

from gdask.errors import DamagedStoreError, GdaskError, InputError
from gdask.store.manifest import Manifest
from gdask.wording import counted

MOST_LOST = 0.1  # of the earlier run's images


def refuse_missing_images(earlier: Manifest, listed: pd.DataFrame) -> None:
    """Before any work: raise if the source no longer lists many of the earlier run's images."""
    held = earlier.column("image")
    with suppress(DamagedStoreError):
        held = held[(earlier.column("status") != "failed") | (earlier.column("segment") >= 0)]
    missing = held[~held.isin(listed.loc[listed["status"] != "failed", "image"])]
    if len(missing) > MOST_LOST * len(held):
        raise InputError(
            f"{earlier.segment.location.url}: this source lacks {len(missing):,} of the store's "
            f'{counted(len(held), "image")}, such as "{missing.iloc[0]}". '
            "To go on without them, add --drop-missing."
        )


def refuse_unreadable_images(earlier: Manifest, images: pd.DataFrame, transient: pd.Series) -> None:
    """After preparing: raise if many images that had writing now fail, or if none has writing any more.

    `transient` marks the images whose failure may pass, which is not the user's fault.
    """
    try:
        written = earlier.column("image")[earlier.column("status") == "ok"]
    except DamagedStoreError:
        return
    now = images[images["image"].isin(written)]
    nothing_left = not (images["status"] == "ok").any()
    lost = now[now["status"].isin(("failed", "blank") if nothing_left else ("failed",))]
    # One bad image never stops a run that has others.
    if len(lost) > (0 if nothing_left else max(MOST_LOST * len(written), 1)):
        may_pass = transient[lost.index].all()
        image, reason = lost.iloc[0][["image", "reason"]]
        raise (GdaskError if may_pass else InputError)(
            f"{counted(len(lost), 'image')} of the last run cannot be "
            f"{'fetched' if may_pass else 'read'} now, "
            f'such as "{image}": {reason.rstrip(".")}. Its results stand. '
            f"{'Repeat' if may_pass else 'Restore them and repeat'} the command, "
            "or add --drop-missing to go on without them."
        )
