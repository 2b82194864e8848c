"""Finds the picture that a server sends in place of those that it lacks: "image not available"."""

import pandas as pd

from gdask.io.locations import is_http

# Two items may well share a photograph.
LEAST_ADDRESSES = 3
PLACEHOLDER = "the server sent one picture for many addresses, as it does for missing ones"


def placeholders(urls: pd.Series, digests: pd.Series) -> pd.Series:
    """Whether each image came from the web with the very pixels of several other addresses."""
    shared = digests[(digests != "") & digests.duplicated(keep=False)]
    shared = shared[urls[shared.index].map(is_http).astype(bool)]
    addresses = urls[shared.index].groupby(shared).transform("nunique")
    return (addresses >= LEAST_ADDRESSES).reindex(urls.index, fill_value=False)
