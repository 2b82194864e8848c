import re
from pathlib import Path

import pytest

from tests.surface import surface

ROOT = Path(__file__).parents[1]
RELEASED = (ROOT / "tests" / "released" / "surface.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def present(demo_store):
    return surface(demo_store)


def test_what_was_released_is_still_there(present):
    assert sorted(set(RELEASED) - set(present)) == []


def test_nothing_is_public_by_accident(present):
    assert sorted(set(present) - set(RELEASED)) == [], "add it to tests/released/surface.txt, and to the docs"


@pytest.mark.parametrize("kind", ["command", "option", "setting", "python", "column"])
def test_the_manual_lists_it(kind):
    text = (ROOT / "docs" / "reference.md").read_text()
    names = [line.split()[-1] for line in RELEASED if line.startswith(kind)]
    assert names
    assert [name for name in names if re.sub(r"(?<=library)_[ab]$", "", name) not in text] == []


def test_every_link_of_the_manual_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"
