import re
import tomllib
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

from gdask import Config, InputError

PRESETS = sorted(Path(__file__).parents[1].glob("config/*.toml"))


def test_the_default_preset_states_the_default_values():
    assert Config.load("default") == Config()


@pytest.mark.parametrize("preset", PRESETS, ids=lambda path: path.stem)
def test_a_preset_is_the_same_by_name_and_by_file(preset):
    assert Config.load(preset.stem) == Config.load(preset)
    assert tomllib.loads(preset.read_text())


def test_a_checkout_has_the_presets_without_an_editable_install():
    # Python prefers the current folder's gdask to an installed one.
    checkout = Path(__file__).parents[1]
    found = PathFinder.find_spec("gdask.presets", [str(checkout / "gdask")])
    assert Path(found.origin).resolve().parent == (checkout / "config").resolve()


def test_overrides_are_read_as_toml_or_else_as_text():
    config = Config().overridden(
        ["compare.top = 7", "collection.convention=jts", 'collection.skip=["a", "b"]']
    )
    assert (config.compare.top, config.collection.convention, config.collection.skip) == (
        7,
        "jts",
        ("a", "b"),
    )


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("compare.tpo=3", 'The nearest is "compare.top"'),
        ("top=3", 'The nearest is "compare.top"'),
        ("compare.top=0", "compare.top"),
        ("compare.top=many", "integer"),
        ("compare.top", "KEY=VALUE"),
    ],
)
def test_a_wrong_override_is_named(assignment, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Config().overridden([assignment])


@pytest.mark.parametrize(
    ("text", "message"),
    [("[compare]\ntpo = 3", '"compare.top"'), ("[compare\n", "not valid TOML"), ("[comprae]", '"compare"')],
)
def test_a_wrong_file_is_named_with_the_cause(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        Config.load(tmp_path / "mine.toml")


def test_an_unknown_preset_gets_the_presets():
    with pytest.raises(InputError, match="default, levy, wolf2009"):
        Config.load("wolf")


def test_pictures_are_named_relative_to_the_settings(tmp_path):
    (tmp_path / "mine.toml").write_text('[prepare]\nruler = "ruler.png"')
    assert Config.load(tmp_path / "mine.toml").prepare.ruler == str(tmp_path / "ruler.png")
