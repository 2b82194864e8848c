"""How quickly the workbench answers on a large store. Linux only.

    python benchmarks/web.py [--leaves 250000] [--requests 300] [--scratch FOLDER]

The store is written directly from simulated lists: 400 matches and about 60 groups for each leaf, two
photographs and a description of its own for each leaf, 10,000 verdicts, and a run before in which a third of
the joins differed. At 250,000 leaves it takes 1.1 GB; a --scratch folder keeps it.
`gdask serve` runs in a process of its own and is asked over loopback, for a new shelfmark each time.
"""

import argparse
import http.client
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from gdask.annotations.verdict_file import VerdictFile
from gdask.catalogue.images_table import ImageRecord, images_table
from gdask.config import Config
from gdask.fingerprints import fingerprint
from gdask.imaging.prepared import Prepared, Writing
from gdask.results.changes import Member, pack_changes
from gdask.results.partitions import labelled_parts
from gdask.store.location import Location
from gdask.store.manifest import Paths, Run, write_manifest
from gdask.store.prepared import PreparedImage, Preview, pack
from gdask.store.root import CURRENT, JsonFile, create_store
from gdask.store.segments import write_segment
from gdask.web.selection import link

TOP, BLOCK, VERDICTS, DISCOVERIES_A_LEAF = 400, 1024, 10_000, 4
# Two leaves in five have partners, in joins of this size. The other groups of a list have it too.
JOIN, JOINED_SHARE, OTHER_GROUPS = 4, 0.4, 60
SERIES = {
    "T-S NS": "Cambridge",
    "T-S AS": "Cambridge",
    "ENA": "New York",
    "Bodl. MS heb. d": "Oxford",
    "Yevr. II A": "St Petersburg",
}
METADATA = ["subject", "material", "date", "description", "credit"]
SUBJECTS = ["Bible: Psalms", "Letter, in Judaeo-Arabic", "פירוש לספר ויקרא", "Liturgy", "Legal deed", ""]
WORDS = [
    "letter",
    "from",
    "to",
    "Fusṭāṭ",
    "Alexandria",
    "concerning",
    "flax",
    "debt",
    "Ḥalfon",
    "Nahray",
    "court",
    "a",
    "of",
    "the",
    "verso",
]


def simulated_images(count):
    """Every tenth shelfmark has two leaves."""
    shelf = np.cumsum(np.arange(count) % 11 != 1) - 1
    series = np.array(list(SERIES))[shelf * len(SERIES) // (shelf[-1] + 1)]
    marks = [f"{name} {n // 200 % 250 + 1}.{n % 200 + 1}" for name, n in zip(series, shelf, strict=True)]
    leaves = pd.DataFrame({"shelfmark": marks, "leaf": np.where(np.arange(count) % 11 == 1, "2", "1")})
    leaves["library"] = pd.Series(series).map(SERIES)
    rng = np.random.default_rng(0)
    leaves["subject"] = rng.choice(SUBJECTS, count)
    leaves["material"] = rng.choice(["Paper", "Vellum", ""], count)
    leaves["date"] = rng.choice(["", "11th century", *(f"ca. {year}" for year in range(950, 1250))], count)
    words = np.array(WORDS, object)[rng.integers(len(WORDS), size=(count, 16))]
    leaves["description"] = list(map(" ".join, words))
    leaves["width_mm"] = np.where(rng.random(count) < 0.8, rng.uniform(30, 250, count), np.nan)
    leaves["lines"] = rng.uniform(3, 40, count)
    leaves["credit"] = "Photograph © the library at " + leaves["library"]
    images = leaves.loc[leaves.index.repeat(2)].rename_axis("leaf_number").reset_index()
    images["side"] = ["recto", "verso"] * count
    images["image"] = images["shelfmark"] + "/" + images["leaf"] + images["side"].str[0] + ".jpg"
    images["url"] = "/photographs/" + images["image"]
    images["digest"] = [f"{number:032x}" for number in range(len(images))]
    images = images.assign(status="ok", segment=0, row=0, turned="0")
    return leaves.assign(shelf=shelf.astype(np.int32)), images


def simulated_block(queries, partners, rng):
    """Each list holds the query's partners, then strangers; its groups are cut from it."""
    strangers = rng.integers(len(partners), size=(len(queries), TOP))
    joined = partners[queries, 0] >= 0
    scores = np.sort(rng.normal(-3, 2, strangers.shape))[:, ::-1]
    strangers[joined, : JOIN - 1], scores[joined, : JOIN - 1] = partners[queries[joined]], (12, 11, 10)
    members = np.column_stack([queries, strangers[:, : JOIN - 1 + JOIN * OTHER_GROUPS]])
    numbers = np.arange(members.shape[1]) // JOIN + joined[:, None]
    kept = numbers > 0
    groups = {
        "starts": np.concatenate([[0], np.cumsum(kept.sum(axis=1))]),
        "members": np.stack([numbers[kept], members[kept]], axis=1),
        "beliefs": rng.random(kept.sum()),
    }
    return {"leaves": strangers, "scores": scores}, groups


def simulated_changes(labels, named):
    """In the run before, one joined leaf in ten was alone."""
    earlier = np.where(np.arange(len(labels)) % 10 == 0, -1, labels)
    joins = (
        {
            name: [Member(tuple(named[leaf]), leaf) for leaf in leaves.tolist()]
            for name, leaves in zip(*labelled_parts(each, named, "J"), strict=True)
        }
        for each in (earlier, labels)
    )
    return pack_changes(*joins)


def write_store(folder, count):
    location, rng = Location.of(folder / "store"), np.random.default_rng(0)
    create_store(location)

    def write(step, arrays, about=None):
        return write_segment(location, step, [fingerprint(step)], arrays, 0, about)

    leaves, images = simulated_images(count)
    joins = rng.permutation(count)[: int(count * JOINED_SHARE) // JOIN * JOIN].reshape(-1, JOIN)
    labels, partners = np.full(count, -1), np.full((count, JOIN - 1), -1)
    for place in range(JOIN):
        labels[joins[:, place]] = np.arange(len(joins))
        partners[joins[:, place]] = np.delete(joins, place, axis=1)
    paths = Paths(block=BLOCK)
    for start in range(0, count, BLOCK):
        lists, groups = simulated_block(np.arange(start, min(start + BLOCK, count)), partners, rng)
        paths.compare.append(write("compare", lists))
        paths.group.append(write("group", groups))

    known, none = joins[: len(joins) // 10, :2].astype(np.int32), np.zeros((0, 2), np.int32)
    pairs = np.concatenate(
        [joins[len(known) :, :2], rng.integers(count, size=(count * DISCOVERIES_A_LEAF, 2))]
    )
    pairs = np.sort(pairs[: count * DISCOVERIES_A_LEAF], axis=1)
    scores = np.linspace(12, -3, len(pairs))
    paths.joins = write(
        "joins",
        {"labels": labels, "pairs": pairs, "scores": scores, "duplicates": none},
    )
    paths.measure = write(
        "measure", {"known_joins": known, "known_no_joins": none, "to_evidence": np.array([1.0, 0.0])}
    )
    names = {name: leaves[name].to_numpy() for name in ("shelfmark", "leaf", "shelf")}
    paths.leaves = write("leaves", names | {"letters": rng.integers(20, 900, count)}, {"count": count})
    writing = Writing(rng.integers(256, size=(600, 600), dtype=np.uint8), np.eye(2, 3), 0, 40, 15)
    prepared = Prepared((np.array([[0, 0], [600, 0], [600, 600]]),), (writing,))
    picture = Preview(rng.bytes(60_000), (0, 0, 600, 600), (600, 600))
    paths.prepare = [
        write("prepare", pack([PreparedImage("ok", "", "", prepared, picture, np.zeros((1, 3, 3)))]))
    ]

    named = leaves[["shelfmark", "leaf"]].to_numpy()
    since = {"id": "earlier", "date": "2025-12-01T00:00:00+00:00", "version": "0"}
    paths.changes = write("changes", simulated_changes(labels, named), since)

    run = Run(
        id="simulated",
        date="2026-01-01T00:00:00+00:00",
        version="0",
        source="",
        config=Config().model_dump(mode="json"),
        relations={},
        access=[{}],
        images={"ok": len(images), "blank": 0, "skipped": 0, "failed": 0},
        stages={},
        fitted=None,
        paths=paths,
        calibration=(1, -5),
    )
    rows = [(*a, *b, n) for n, (a, b) in enumerate(map(sorted, named[pairs[:VERDICTS]].tolist()), 1)]
    with closing(sqlite3.connect(VerdictFile(folder / "verdicts.sqlite", True).path)) as database, database:
        database.executemany(
            "INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?, 'same manuscript', 'A', '', date(), NULL, ?)",
            rows,
        )
    JsonFile(location, CURRENT).write(
        {
            "manifest": write_manifest(
                location,
                "simulated",
                run,
                images_table(images.drop(columns=METADATA), ImageRecord),
                images[METADATA],
            )
        }
    )


def measure(folder, count, requests):
    shelfmarks = (
        np.random.default_rng(1).permutation(simulated_images(count)[0]["shelfmark"].unique()).tolist()
    )
    command = [sys.executable, "-m", "gdask", "serve", folder / "store", "--port", "0"]
    with subprocess.Popen(
        [*command, "--verdicts", folder / "verdicts.sqlite"], stderr=subprocess.PIPE
    ) as server:
        try:
            port = int(re.search(rb"127.0.0.1:(\d+)", server.stderr.readline())[1])
            report(server.pid, http.client.HTTPConnection("127.0.0.1", port), shelfmarks, requests)
        finally:
            server.terminate()


def report(pid, connection, shelfmarks, requests):
    def cpu():
        # The clock of another process, as clock_getcpuclockid(3) would name it.
        return time.clock_gettime(~pid << 3 | 2)

    def get(address):
        started = time.perf_counter(), cpu()
        connection.request("GET", address)
        response = connection.getresponse()
        body = response.read()
        assert response.status == 200, (address, body)
        return body.decode(), time.perf_counter() - started[0], cpu() - started[1]

    def typed(n):
        """Any start of a shelfmark, or only its numbers."""
        shelfmark = shelfmarks.pop().lower()
        return shelfmark.split()[-1] if n % 4 == 0 else shelfmark[: 1 + n % len(shelfmark)]

    def where(n):
        """Conditions that no earlier request had."""
        text = " ".join(WORDS[(n // len(WORDS) ** place) % len(WORDS)] for place in range(2))
        return [
            f"description lacks {text}",
            f"date = 1000..{1100 + n}",
            f"width > {50 + n}",
            "material = paper",
        ]

    def volume():
        return shelfmarks.pop().rpartition(".")[0]

    def searched(n):
        """A number, a range, or a library and a number."""
        return (str(n % 200 + 1), f"{n % 190 + 1}-{n % 190 + 6}", f"Oxford {n % 200 + 1}")[n % 3]

    print(f"Start: {cpu():.1f} CPU seconds")
    joins = re.findall(r'"id":"(J\w+)"', "".join(get(f"/api/joins?page={n}")[0] for n in range(1, 4)))
    kinds = {
        "a static file (the floor)": (requests, lambda n: "/static/icon.svg"),
        "a fragment's page": (requests, lambda n: link("/fragment", shelfmark=shelfmarks.pop())),
        "the same, filtered": (
            requests,
            lambda n: link("/fragment", shelfmark=shelfmarks.pop(), where=where(n), judged="hide"),
        ),
        "suggestions": (requests, lambda n: link("/api/suggestions", q=typed(n))),
        "a step in comparing": (requests, lambda n: link("/compare", shelfmark=shelfmarks.pop())),
        "a join's page": (len(joins), lambda n: link("/join", join=joins[n])),
        "the queue of pairs": (requests // 10, lambda n: f"/discoveries?page={n + 1}"),
        "a step in that queue": (requests // 10, lambda n: "/compare"),
        "the queue of joins": (requests // 10, lambda n: f"/joins?page={n + 1}"),
        "the same, newly filtered": (requests // 10, lambda n: link("/joins", where=where(n))),
        "pairs, newly filtered": (requests // 10, lambda n: link("/discoveries", where=where(n + 30))),
        "the libraries": (requests // 10, lambda n: "/browse"),
        "a library's volumes": (requests // 3, lambda n: f"/browse?library=Cambridge&page={n % 10 + 1}"),
        "a volume's shelfmarks": (requests // 3, lambda n: link("/browse", volume=volume())),
        "a search's finds": (requests // 3, lambda n: link("/browse", q=searched(n))),
        "all, newly filtered": (requests // 10, lambda n: link("/browse", where=where(n + 60))),
        "what is new": (requests // 3, lambda n: f"/changes?page={n + 1}"),
        "the overview": (requests // 10, lambda n: "/"),
    }
    print(f"{'milliseconds':28}{'median':>8}{'95%':>8}{'CPU median':>12}{'CPU 95%':>9}")
    for kind, (number, address) in kinds.items():
        times = 1000 * np.array([get(address(n))[1:] for n in range(number)])
        (wall, wall_95), (own, own_95) = np.percentile(times, [50, 95], axis=0).T
        print(f"{kind:28}{wall:8.1f}{wall_95:8.1f}{own:12.1f}{own_95:9.1f}")
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    print(f"Peak memory: {peak * 1024 / 1e6:,.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--leaves", type=int, default=250_000)
    parser.add_argument("--requests", type=int, default=300)
    parser.add_argument("--scratch", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.scratch or Path(temporary)) / f"web-{arguments.leaves}"
        if not (folder / "store" / CURRENT).exists():
            write_store(folder, arguments.leaves)
        measure(folder, arguments.leaves, arguments.requests)


if __name__ == "__main__":
    main()
