"""Reads a table of known joins or of exported verdicts as relations, whichever of many layouts it has."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from textwrap import shorten

from gdask.annotations.relations import LeafName, Relation, RelationKind, RelationList
from gdask.errors import InputError
from gdask.io.access import Access
from gdask.io.documents import read_document
from gdask.io.locations import absolute, printable, without_password
from gdask.io.table_reader import NO_VALUE, SHELFMARK, Table, folded, read_tables, whole_number

JOIN_NAME = ("join", "joinid", "joinname", "joins", "manuscript", "manuscriptid", "group", "groupid", "book")
VERDICT = ("verdict", "isjoin", "join", "same", "judgement", "judgment", "decision")
# The two columns of a list of pairs, and those of their leaves.
PAIRS = [
    (f"{word}{first}", f"{word}{second}")
    for word in (*SHELFMARK, "fragment", "")
    for first, second in (("a", "b"), ("1", "2"))
    if word or first == "a"
] + [("query", "shelfmark"), ("first", "second"), ("left", "right")]
PAIR_LEAVES = (("leafa", "leaf1", "queryleaf"), ("leafb", "leaf2", "leaf"))
OTHER_NAMES = ("joinswith", "joinedwith", "joinedto", "joinsto", "partner", "match")
PAIRS += [(name, other) for name in SHELFMARK for other in OTHER_NAMES]
# The columns that say where a join was published, or who found it.
PUBLISHED = ("citation", "reference", "references", "bibliography", "publication", "publishedin", "source")
FOUND_BY = ("joinedby", "foundby", "identifiedby", "discoveredby")
MAX_CITATION = 300

VERDICTS: dict[str, RelationKind] = {
    **dict.fromkeys(
        ["same manuscript", "same", "yes", "y", "true", "1", "join", "confirmed"], "same manuscript"
    ),
    **dict.fromkeys(["no", "n", "false", "0", "no join", "not a join", "different", "rejected"], "no"),
    **dict.fromkeys(["same scribe", "same hand"], "same scribe"),
    **dict.fromkeys(["unsure", "maybe", "unknown", "?", ""], "unsure"),
    "unmatched": "unmatched",
}
# Unlike "no", these can mean nothing else.
ONLY_VERDICTS = frozenset({"same manuscript", "same scribe", "no join", "not a join"})
# What people write for no partner, or an unknown one. Taken for a name, it would join all that have it.
NO_NAME = NO_VALUE | {"no", "false", "no join", "...", "??", "???", "others"}
# How a spreadsheet shows a long number. Its plus sign joins nothing.
_EXPONENT = re.compile(r"\d(?:[.,]\d+)?e\+\d+", re.IGNORECASE)


def read_relations(path: str, encoding: str = "") -> RelationList:
    """Reads `A + B + C` in a column of any table, pairs, or shelfmarks beside their joins' names."""
    return parse_relations(fetch_table(path), path, encoding, printable(path).rpartition("/")[2])


def fetch_table(path: str) -> bytes:
    """The bytes of a table of known joins."""
    if without_password(path) != path:
        name = printable(without_password(path))
        raise InputError(f"{name}: the address holds a password, which would be stored.")
    return read_document(absolute(path), Access())[0]


def parse_relations(data: bytes, path: str, encoding: str, file: str) -> RelationList:
    """The relations in the table that was read from `path`. They name `file` as their source."""
    name = printable(path)
    tables = read_tables(data, name, _is_header, encoding)
    found = [_with_citations(table, stated) for table in tables if (stated := _read(table)) is not None]
    if not found:
        raise InputError(
            f'{name}: found no joins. Write each as "A + B + C" in one column, or use the columns '
            "shelfmark_a and shelfmark_b, or shelfmark and join."
        )
    stated = [relation for each in found for relation in each]
    complete = [replace(relation, source=file) for relation in stated if len(relation.leaves) > 1]
    decided = tuple(relation for relation in complete if relation.kind != "unsure")
    return RelationList(
        file=file,
        relations=decided,
        undecided=len(complete) - len(decided),
        lone_rows=tuple(sorted(relation.row for relation in stated if len(relation.leaves) < 2)),
    )


def _with_citations(table: Table, relations: list[Relation]) -> list[Relation]:
    cited = dict(zip(table.row_numbers, _citations(table), strict=True))
    return [replace(each, citation=each.citation or cited[each.row]) for each in relations]


def _citations(table: Table) -> list[str]:
    cells = table.cells(table.find(*PUBLISHED, *FOUND_BY))
    return [
        "" if folded(cell) in NO_VALUE else shorten(cell, MAX_CITATION, placeholder="…") for cell in cells
    ]


def _is_header(keys: list[str]) -> bool:
    return any(key in SHELFMARK + JOIN_NAME for key in keys) or any(a in keys and b in keys for a, b in PAIRS)


def _read(table: Table) -> list[Relation] | None:
    for first, second in PAIRS:
        a, b = table.find(first), table.find(second)
        if a is not None and b is not None:
            return _pairs(table, a, b)
    shelfmark, name = table.find(*SHELFMARK), table.find(*JOIN_NAME)
    sums = [sum(map(_is_sum, table.cells(column))) for column in range(len(table.header))]
    # A column whose name promises shelfmarks goes before one that merely has plus signs.
    named = [column for column in (shelfmark, name) if column is not None and sums[column]]
    if shelfmark is not None and name is not None and shelfmark not in named:
        lists_partners = named or _holds_partners(table, shelfmark, name)
        return (_with_partners if lists_partners else _named)(table, shelfmark, name)
    if named:
        return _sums(table, named[0])
    if any(sums):
        return _sums(table, sums.index(max(sums)))
    if len(table.header) == 2 and not any(table.header):
        return _pairs(table, 0, 1)
    return [] if name is not None and not table.rows else None


def _is_sum(cell: str) -> bool:
    return "+" in cell and len(_members(cell)) > 1 and not _EXPONENT.fullmatch(cell)


def _members(cell: str) -> list[str]:
    members = (" ".join(member.split()) for member in cell.split("+"))
    return [member for member in members if folded(member) not in NO_NAME]


def _whole(shelfmarks: Iterable[str]) -> tuple[LeafName, ...]:
    """Shelfmarks for which no leaf is stated."""
    return tuple((shelfmark, "") for shelfmark in shelfmarks)


def _holds_partners(table: Table, shelfmark: int, column: int) -> bool:
    """Whether the column lists partners rather than the names of joins.

    A join's name stands beside several shelfmarks, and is none of them unless it names itself.
    """
    rows = zip(table.cells(shelfmark), table.cells(column), strict=True)
    pairs = {(_join_key(own), _join_key(cell)) for own, cell in rows}
    uses = Counter(cell for _, cell in pairs if _members(cell) and not cell.isdigit())
    chained = any(own in uses and (own, own) not in pairs for own, _ in pairs)
    return chained or set(uses.values()) == {1}


def _verdict_column(table: Table) -> int | None:
    """The column of verdicts, by its heading or else its words. Without it, a "no" would pass for a join."""
    named, columns = table.find(*VERDICT), range(len(table.header))
    said = ((column, set(map(folded, table.cells(column)))) for column in columns)
    worded = (column for column, words in said if words & ONLY_VERDICTS and "" not in words)
    return next(worded, None) if named is None else named


def _verdicts(table: Table, *taken: int) -> list[RelationKind]:
    column = _verdict_column(table)
    texts = [" ".join(re.split(r"[\s_-]+", folded(cell))).strip(" .") for cell in table.cells(column)]
    # A column called "join" may as well hold the joins' names.
    names = column == table.find("join") and not (any(texts) and set(texts) <= set(VERDICTS))
    if column is None or column in taken or names:
        return ["same manuscript"] * len(texts)
    for position, text in enumerate(texts):
        if text not in VERDICTS:
            raise InputError(
                f'{table.at(position)}: the verdict "{table.cells(column)[position]}" must be '
                '"same manuscript" or "yes", "no", "same scribe" or "unsure".'
            )
    return [VERDICTS[text] for text in texts]


def _pairs(table: Table, a: int, b: int) -> list[Relation]:
    leaves = zip(*(table.leaves(table.find(*names)) for names in PAIR_LEAVES), strict=True)
    rows = zip(table.names(a), table.names(b), leaves, _verdicts(table, a, b), strict=True)
    who, when = table.cells(table.find("name")), table.cells(table.find("date"))
    # In a list that is no export of verdicts, a date may as well be the manuscript's.
    is_export = all(table.find(name) is not None for name in ("verdict", "name", "date"))
    stated = []
    for position, (first, second, both_leaves, kind) in enumerate(rows):
        # A shelfmark that comes with its leaf is as catalogued, plus signs and all.
        members = (*_members(first), *_members(second))
        members = (first, second) if first and second and all(both_leaves) else members
        if members:
            names = tuple(zip(members, both_leaves, strict=True)) if len(members) == 2 else _whole(members)
            signed = (who[position], when[position]) if is_export else ("", "")
            stated.append(Relation(names, kind, *signed, row=table.row_numbers[position]))
    return stated


def _sums(table: Table, column: int) -> list[Relation]:
    rows = zip(table.cells(column), _verdicts(table, column), table.row_numbers, strict=True)
    return [
        Relation(_whole(_members(cell)), kind, row=row)
        for cell, kind, row in rows
        if cell and (_is_sum(cell) or any(table.header) or row != table.row_numbers[0])
    ]


def _with_partners(table: Table, shelfmark: int, column: int) -> list[Relation]:
    """A catalogue that gives, beside a shelfmark, its whole join or the rest of it."""
    rows = zip(table.names(shelfmark), table.names(column), table.row_numbers, strict=True)
    joins = ((tuple(dict.fromkeys(_members(f"{own} + {cell}"))), row) for own, cell, row in rows if cell)
    return [Relation(_whole(members), row=row) for members, row in joins if len(members) > 1]


def _named(table: Table, shelfmark: int, name: int) -> list[Relation]:
    members = defaultdict(list)
    columns = (table.cells(name), table.names(shelfmark), table.leaves(table.find("leaf")), table.row_numbers)
    stated: list[Relation] = []
    for join, member, leaf, row in zip(*columns, strict=True):
        if _EXPONENT.fullmatch(join):
            raise InputError(
                f'{table.name}, row {row}: a spreadsheet has rounded the name of the join to "{join}". '
                "Format the column as text."
            )
        if folded(join) in ("yes", "true"):
            raise InputError(
                f'{table.name}, row {row}: "{join}" does not say what {member} joins. '
                "Give the other shelfmarks, or a name for the join."
            )
        if folded(join) in NO_NAME:
            continue
        if member:
            members[_join_key(join)].append((member, leaf, row))
        else:
            stated.append(Relation((), row=row))
    cited = dict(zip(table.row_numbers, _citations(table), strict=True))
    for rows in members.values():
        names = tuple(dict.fromkeys((member, leaf) for member, leaf, _ in rows))
        citation = "; ".join(dict.fromkeys(filter(None, (cited[row] for *_, row in rows))))
        stated.append(Relation(names, row=rows[0][2], citation=citation))
    return stated


def _join_key(name: str) -> str:
    """What a join's name is without case, spacing or a full stop, and 7.0 without its fraction."""
    return whole_number(" ".join(folded(name).split()).rstrip(" .,;"))
