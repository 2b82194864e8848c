"""Names the further leaves that are split off a leaf with several hands: `verso`, `piece 2` and so on."""

from collections.abc import Sequence
from itertools import count

from gdask.catalogue.assembly import ONLY_LEAF

Parts = Sequence[Sequence[int]]  # the image and the piece of each part that a hand wrote


def further_names(leaf: str, sides: Sequence[str], hands: Sequence[Parts], taken: set[str]) -> list[str]:
    """A name for each hand but the first, which keeps the leaf's.

    `sides` has the side of each of the leaf's images. `taken` holds the names of the shelfmark's leaves.
    """
    prefix = "" if leaf == ONLY_LEAF or taken == {leaf} else f"{leaf} "
    first_image, names = hands[0][0][0], []
    for (image, piece), *_ in hands[1:]:
        side = "" if image == first_image else sides[image] or f"photograph {image + 1}"
        is_shared = sum(any(part[0] == image for part in hand) for hand in hands) > 1
        name = prefix + f"{side} piece {piece + 1}".strip() if is_shared else prefix + side
        spellings = (f"{name} ({number})" if number > 1 else name for number in count(1))
        names.append(next(each for each in spellings if each not in taken and each not in names))
    return names
