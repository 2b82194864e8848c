"""Gathers what a join's report tells the libraries that hold its leaves."""

import base64

from gdask.web.join_models import JoinAnswer, JoinMember
from gdask.web.run_index import RunIndex
from gdask.web.views.photo_view import preview_of, singled_out

# Enough for both sides of the largest real joins, and still small enough to send.
MOST_PICTURES = 128


def by_library(join: JoinAnswer) -> dict[str, list[JoinMember]]:
    """The members that the collection has, by library; those of none come last."""
    libraries: dict[str, list[JoinMember]] = {}
    for member in join.members:
        if member.held:
            libraries.setdefault(member.held.library, []).append(member)
    return dict(sorted(libraries.items(), key=lambda item: not item[0]))


def pictures(run_index: RunIndex, join: JoinAnswer) -> dict[str, str]:
    """A data: URL for the address of each preview that may be shown."""
    inline: dict[str, str] = {}
    for leaf in filter(None, (member.held for member in join.members)):
        name = leaf.shelfmark, leaf.leaf
        for side, record in zip(leaf.sides, run_index.records_named(name), strict=True):
            if side.preview and len(inline) < MOST_PICTURES:
                jpeg = preview_of(run_index, record).preview
                if len(set(record.leaf_numbers)) > 1:
                    hand = run_index.number(name) - record.leaf_number
                    jpeg = singled_out(run_index, record, hand, jpeg, is_whole=False)
                inline[side.preview] = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return inline
