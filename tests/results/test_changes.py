import pytest

from gdask.matching.ranking import NONE
from gdask.results.changes import Member, changes_between


def joins(text):
    """A letter is a leaf, of one shelfmark in both cases. A digit is one that has left the collection."""
    return {
        name: [Member((each.lower(), each), NONE if each.isdigit() else ord(each)) for each in name]
        for name in text.split()
    }


@pytest.mark.parametrize(
    ("earlier", "present", "changes"),
    [
        ("ab cd", "ba cd", []),
        ("ab", "ac", [("new", "ac", ""), ("gone", "", "ab")]),
        ("ab cd", "abcd", [("grown", "abcd", "ab"), ("grown", "abcd", "cd")]),
        ("abcd", "ab cd", [("parted", "ab", "abcd"), ("parted", "cd", "abcd")]),
        ("abc", "abd", [("parted", "abd", "abc")]),
        ("ab1 c2", "ab", [("parted", "ab", "ab1"), ("gone", "", "c2")]),
        ("aAb", "aAc", [("new", "aAc", ""), ("gone", "", "aAb")]),
    ],
)
def test_a_join_continues_one_with_which_it_shares_two_shelfmarks(earlier, present, changes):
    assert changes_between(joins(earlier), joins(present)) == changes
