import datetime
from itertools import combinations

import pytest

from gdask.annotations.join_tables import read_relations
from gdask.annotations.known_joins import resolve
from gdask.annotations.relations import RelationList
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from tests.catalogue.files import save, save_workbook

A, B, C, D, E = HELD = ["ENA 2.1", "Moss. IV,14", "T-S 12.1", "T-S 12.10", "T-S 13J3.4"]
VERDICT_HEADER = "shelfmark_a,leaf_a,shelfmark_b,leaf_b,verdict,name,note,date"


@pytest.fixture
def known(tmp_path):
    def read(content, held=HELD, **settings):
        relations = read_relations(str(save(tmp_path / "joins.csv", content)))
        return resolve(relations, held, CollectionSettings(**settings))

    return read


def verdicts(*rows):
    lines = [f'"{a}",{x},"{b}",{y},{said},Reader,"ink + ruling",2026-01-05' for a, x, b, y, said in rows]
    return "\n".join([VERDICT_HEADER, *lines])


@pytest.mark.parametrize(
    "content",
    [
        f"join\n{A} + {B} + {C}\n{D} + {E}\n",
        f"{A} + {B} + {C}\n{D}+{E}",
        f'pgpid,shelfmark,type\n1,"{A} + {B} + {C}",Letter\n2,{D} + {E},recto + verso\n',
        f"id;fragments\n1;{A} + {B} + {C}\n2;{D} + {E}\n",
        f"shelfmark_a\tshelfmark_b\n{A}\t{B}\n{C}\t{B}\n{E}\t{D}\n",
        f"Shelfmark 1;Shelfmark 2\n{A};{B}\n{A};{C}\n{D};{E}\n",
        f"{A};{B}\n{A};{C}\n{D};{E}\n",
        f"shelfmark;join\n{A};Siddur\n{D};7\n{B};Siddur\n{C};siddur\n{E};7\n",
        f"shelfmark;manuscript\n{A};1\n{B};1\n{C};1\n{D};2\n{E};2\nX 1;-\nX 2;-\n",
        f"shelfmark;joins\n{A};{B} + {C}\n{D};{E}\n",
        f"shelfmark;joins\n{A};{B}\n{B};{C}\n{D};{E}\n",
        "join\nena 002_001 + MOSS IV 14 + Ms. TS 12.1\nts 12.10 + T-S 13 J 3.4\n",
        f"shelfmark;joins\n{A};{B}\n{B};{A}\n{C};{A}\n{D};{E}\n",
        f"shelfmark;join\n{A};{A}\n{B};{A}\n{C};{A}\n{D};{D}\n{E};{D}\n",
        f"join\n{A} + {B} + {C} + ?\n{D} + {E} + ?\n",
        f"shelfmark;joins\n{A};{B} + {C}\n{B};none\n{D};{E}\n{E};none\n",
        f"shelfmark;joins with\n{A};{B}\n{B};{C}\n{C};-\n{D};{E}\n{E};-\n",
        f"shelfmark;join\n{A};Old Siddur.\n{B};old  siddur\n{C};Old Siddur\n{D};7.0\n{E};7\n",
        f"a;b;note\n{A};{B};same manuscript\n{B};{C};\n{D};{E};\n",
    ],
    ids=range(19),
)
def test_every_form_of_list_gives_the_same_joins(known, content):
    assert known(content).by_shelfmark() == [(A, B, C), (D, E)]


def test_verdicts_bind_part_or_leave_alone(known):
    found = known(
        verdicts(
            (A, 1, B, 2, "same manuscript"),
            (A, 1, C, 1, "same scribe"),
            (C, 1, D, 1, "unsure"),
            (E, "image 3", A, 1, "no"),
        )
    )
    assert found.joins == (((A, "1"), (B, "2")),)
    assert found.apart == (((A, "1"), (E, "image 3")),)
    assert "Neither joined nor parted by their verdict: 1 pair." in found.notes
    assert any(note.startswith("By one scribe, but of two") for note in found.notes)


def test_verdicts_are_known_by_their_words_under_any_heading(known):
    found = known(f"a;b;Outcome\n{A};{B};Same manuscript\n{A};{C};same scribe\n{D};{E};no\n")
    assert (found.by_shelfmark(), found.apart) == ([(A, B)], (((D, ""), (E, "")),))


def test_a_misspelt_or_empty_row_of_a_named_join_is_reported(known):
    found = known(f"shelfmark;join\n{A};Siddur\n{B};Siddur\n{C};Sidur\n;Siddur\n{D};\n")
    assert found.by_shelfmark() == [(A, B)]
    assert "Left out 2 rows naming fewer than two shelfmarks: 4; 5." in found.notes


def test_verdicts_in_a_workbook_may_have_numbers_and_dates(tmp_path):
    row = [A, 1, B, 2, "Same manuscript", "Reader", None, datetime.datetime(2026, 1, 5)]
    path = save_workbook(tmp_path / "v.xlsx", Verdicts=[VERDICT_HEADER.split(","), row])
    assert resolve(read_relations(str(path)), HELD, CollectionSettings()).joins == (((A, "1"), (B, "2")),)


@pytest.mark.parametrize("content", [verdicts(), verdicts((A, 1, B, 1, "unsure")), "join\n"])
def test_a_list_may_state_nothing_yet(known, content):
    assert known(content).joins == ()


def test_a_catalogued_shelfmark_may_hold_a_plus_sign(known):
    found = known(verdicts(("X 1 + X 2", 1, A, 1, "same manuscript")), [*HELD, "X 1 + X 2"])
    assert found.by_shelfmark() == [(A, "X 1 + X 2")]


def test_different_leaves_of_a_shelfmark_are_different_manuscripts(known):
    said = [(A, 1, B, 1, "same manuscript"), (A, 2, C, 1, "same manuscript"), (B, 1, C, 1, "no")]
    found = known(verdicts(*said, (A, 2, B, 1, "no")))
    assert found.joins == (((A, "1"), (B, "1")), ((A, "2"), (C, "1")))
    assert found.apart == (((A, "2"), (B, "1")), ((B, "1"), (C, "1")))


def test_verdicts_on_two_pairs_of_leaves_of_the_same_shelfmarks_both_bind(known):
    found = known(verdicts((A, 1, B, 1, "same manuscript"), (A, 2, B, 2, "same manuscript")))
    assert found.joins == (((A, "1"), (B, "1")), ((A, "2"), (B, "2")))
    found = known(verdicts((A, 1, B, 1, "no"), (A, 2, B, 2, "no")))
    assert found.apart == (((A, "1"), (B, "1")), ((A, "2"), (B, "2")))


def test_a_contradiction_is_reported_by_name_and_row(known):
    said = [(A, 1, B, 1, "same manuscript"), (B, 1, C, 1, "same manuscript"), (C, 1, A, 1, "no")]
    message = f"row 4: {C} and {A} are marked as no join, but are joined by rows 2; 3"
    with pytest.raises(InputError, match=message):
        known(verdicts(*said))


def test_coverage_is_reported_by_prefix_and_the_rest_listed(known):
    found = known(f"join\n{A} + {C} + T-S 99.1\nAIU 1 + AIU 2\n")
    assert found.by_shelfmark() == [(A, C)]
    assert found.notes == (
        "joins.csv: the collection has 2 of its 5 shelfmarks, which make 1 known join.",
        "By prefix: AIU 0 of 2; T-S 1 of 2; ENA 1 of 1.",
        "Not in the collection: AIU 1; AIU 2; T-S 99.1.",
    )


def test_joins_merge_through_a_shelfmark_that_the_collection_lacks(known):
    found = known(f"join\n{A} + AIU 1\naiu 01 + {C}\n")
    assert found.by_shelfmark() == [(A, C)]
    assert found.notes[-1] == "Joins that share a shelfmark were merged into 1: 2 through AIU 1."


def test_nothing_merges_through_a_folder_named_beside_its_item(known):
    found = known(
        "join\nF 7.2 + F 7\nF 7.3 + F 7\nF 8a + F 8\nF 8b + F 8\n", ["F 7.2", "F 7.3", "F 8a", "F 8b"]
    )
    assert found.by_shelfmark() == [("F 8a", "F 8b")]


def test_aliases_apply_to_the_list(known):
    assert known(f"join\nAdler 2.1 + {C}\n", aliases={"Adler": "ENA"}).by_shelfmark() == [(A, C)]


def test_an_ambiguous_shelfmark_is_left_out_and_named(known):
    found = known(f"join\nx 1 a + {A}\n", [A, "X 1a", "X 1.A"])
    assert found.joins == ()
    assert 'Left out as ambiguous: "x 1 a" (X 1.A or X 1a).' in found.notes


def test_relations_survive_being_stored(tmp_path):
    stated = read_relations(str(save(tmp_path / "v.csv", verdicts((A, 1, B, 2, "no")))))
    assert RelationList.model_validate_json(stated.model_dump_json()) == stated


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (verdicts((A, 1, B, 1, "perhaps")), 'row 2: the verdict "perhaps"'),
        ("image,shelfmark,side\na.jpg,A,r\n", "found no joins"),
        ("shelfmark,join\nA,1.2E+11\nB,1.2E+11\n", "row 2: a spreadsheet has rounded"),
        ("shelfmark,join\n" + "".join(f"N {n},all\n" for n in range(2001)), "past the limit of 2,000"),
        ("shelfmark,join\nA,no\nB,yes\nC,yes\n", 'row 3: "yes" does not say what B joins'),
    ],
    ids=range(5),
)
def test_a_faulty_list_is_explained(known, content, message):
    with pytest.raises(InputError, match=rf"joins\.csv.*{message}"):
        known(content, [f"N {n}" for n in range(2001)])


def test_the_pgp_joins_are_all_found_and_their_folder_links_nothing(shared):
    held = (shared / "names" / "pgp-shelfmarks.txt").read_text().splitlines()
    found = resolve(read_relations(str(shared / "names" / "pgp-joins.csv")), held, CollectionSettings())
    assert "3,817 of its 3,817 shelfmarks" in found.notes[0]
    in_folder = [join for join in found.by_shelfmark() if "T-S Misc.28.79" in join]
    assert len({pair for join in in_folder for pair in combinations(join, 2)}) == 27
    assert max(map(len, found.joins)) == 64
