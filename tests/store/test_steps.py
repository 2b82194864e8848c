from dataclasses import replace

import numpy as np
import pytest

from gdask import Config
from gdask.config import changed_settings
from gdask.store.steps import STEPS, declaration, depends_on, step_key
from tests.surface import settings

KEYS = [line.removeprefix("setting ") for line in settings(Config().model_dump())]


def keys(*assignments):
    changed = changed_settings(Config().overridden(assignments))
    return {step: step_key(step, changed, "input") for step in STEPS}


def differing(before, after):
    return [step for step in STEPS if before[step] != after[step]]


def steps_from(first, last="self_check"):
    # Edges are described from the photographs alone, beside the chain of the other steps.
    names = [name for name in STEPS if name != "edges" or first == "prepare"]
    return names[names.index(first) : names.index(last) + 1]


def test_every_setting_that_shapes_results_is_declared_by_a_step():
    # The catalogue is read by every run, and example pictures count by what is learnt from them.
    free = ("collection.", "prepare.examples", "prepare.ruler")
    undeclared = [key for key in KEYS if not any(depends_on(step, key) for step in STEPS.values())]
    assert [key for key in undeclared if not key.startswith(free)] == []


def test_every_declared_setting_exists():
    for step in STEPS.values():
        for declared in step.settings:
            assert any(depends_on(replace(step, settings=(declared,)), key) for key in KEYS), declared


@pytest.mark.parametrize(
    ("assignment", "redone"),
    [
        ("prepare.binarization=wolf2009", steps_from("prepare")),
        ("method.words=32", steps_from("model")),
        ("compare.top=5", steps_from("index")),
        ("compare.index_from=1000", ["index"]),
        ('compare.without=["ink"]', steps_from("learn")),
        ("compare.neighbours=false", steps_from("compare")),
        ("edges.matches=3", ["trials", "seams", "fits"]),
        ("group.least_score=0", ["group"]),
        ("method.wolf2009.words=9", []),
        ("compare.top=400", []),
    ],
)
def test_a_setting_redoes_its_step_and_those_after_it(assignment, redone):
    assert differing(keys(), keys(assignment)) == redone


@pytest.mark.parametrize("step", steps_from("prepare", "measure") + steps_from("search", "compare"))
def test_a_new_version_redoes_its_step_and_those_after_it(monkeypatch, step):
    before = keys()
    monkeypatch.setitem(STEPS, step, replace(STEPS[step], version=STEPS[step].version + 1))
    assert differing(before, keys()) == steps_from(step)


def test_a_new_setting_at_its_default_redoes_nothing(monkeypatch):
    before, prepare = keys(), STEPS["prepare"]
    monkeypatch.setitem(STEPS, "prepare", replace(prepare, settings=(*prepare.settings, "compare.top")))
    assert differing(before, keys()) == []
    assert "prepare" in differing(before, keys("compare.top=5"))


def test_an_array_that_is_not_declared_cannot_be_stored():
    assert declaration("search", "leaves").dtype == np.int32
    for step in STEPS:
        with pytest.raises(KeyError, match="declares no array surprise"):
            declaration(step, "surprise")
