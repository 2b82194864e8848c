"""Trains the judge of seams, on pages that are torn here. It takes about fifteen CPU minutes.

python -m training.seam_judge DATA WORK
"""

import argparse
import pickle
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from gdask.evidence.edges import judge
from gdask.evidence.edges.contour import moved
from gdask.evidence.edges.placing import candidate_seams
from gdask.evidence.edges.tables import Tabled
from training import photographs
from training.listwise import Example, train_network
from training.torn_sheets import PITCH, TornSheet, codex_page, pages, reduced_page, tear_sheet

SHIPPED = Path(judge.__file__).parent
# A book is so many sheets, torn from one page. Of the pairs from two of its sheets, this share is tried.
SHEETS_A_BOOK, STRANGERS = 5, 0.35
# How each book's page is made: most have sheets of any size, and the others are codices.
BOOKS = [lambda page, _: page] * 900 + [codex_page] * 300 + [reduced_page] * 150
# In line pitches: a placement is right if it misses the seam's ends by less, and wrong from twice this.
RIGHT = 0.45
# Pieces that touch for less than this teach nothing either way.
LEAST_SEAM = 2.5

Book = list[TornSheet]


def torn_books(data: Path, work: Path) -> Iterator[Book]:
    """The books, each read from `work` if it was torn before."""
    whole = list(pages(data))
    for number, made in enumerate(BOOKS):
        if not (path := work / f"book-{number}.pickle").exists():
            rng = np.random.default_rng(number)
            page, pitch_mm = whole[number % len(whole)], rng.uniform(4, 9)
            page = made(page, rng)
            path.write_bytes(pickle.dumps([tear_sheet(page, pitch_mm, rng) for _ in range(SHEETS_A_BOOK)]))
        yield pickle.loads(path.read_bytes())


def examples(book: Book, rng: np.random.Generator) -> Iterator[Example]:
    """The placements of a book's pairs of pieces."""
    pieces = [(sheet, n, Tabled(each.edges)) for sheet in book for n, each in enumerate(sheet.pieces)]
    for one, other in combinations(pieces, 2):
        seam = one[0].seams.get((one[1], other[1])) if one[0] is other[0] else None
        if (one[0] is not other[0] and rng.random() > STRANGERS) or (seam and seam[0] < LEAST_SEAM):
            continue
        (sheet, first, a), (_, second, b) = sorted(
            (one, other), key=lambda each: not each[2].edges.is_written
        )
        is_rare = not b.edges.is_written and not (
            np.isfinite(a.edges.unit_mm) and (seam or rng.random() < 0.3)
        )
        if is_rare or not (found := candidate_seams(a, b)):
            continue
        misses = np.full(len(found.chances), np.inf)
        if seam:
            ends = moved(seam[1], np.linalg.inv(sheet.pieces[second].to_sheet))
            laid = np.array([moved(ends, sheet.pieces[first].to_sheet @ each) for each in found.transforms])
            misses = np.abs(laid - seam[1]).mean(axis=1) / PITCH
        kept = (misses < RIGHT) | (misses > 2 * RIGHT)
        if kept.any():
            yield Example(found.measures[kept], found.chances[kept], misses[kept] < RIGHT, bool(seam))


def main() -> None:
    """Parse the command line, and train."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    arguments.work.mkdir(parents=True, exist_ok=True)
    rng, books = np.random.default_rng(0), torn_books(arguments.data, arguments.work)
    tried = [example for book in books for example in examples(book, rng)]
    np.savez(arguments.out / "judge.npz", **train_network(tried, rng))
    photographs.write_credits(photographs.usable(arguments.data).query("collection == 'real'"), arguments.out)


if __name__ == "__main__":
    main()
