from dataclasses import replace

from gdask.handwriting import vlad_method
from gdask.handwriting.augmentation import rescale
from gdask.handwriting.reference import reference_dictionary
from tests.handwriting.test_way_up import writing


def test_pooling_scales_brings_a_hand_nearer_to_itself_at_another_size(monkeypatch):
    original = writing(0)
    larger = replace(original, ink=rescale(original.ink, 1.15))

    def distance():
        one, other = (vlad_method.encode([each], reference_dictionary())[0] for each in (original, larger))
        return ((one - other) ** 2).sum()

    pooled = distance()
    monkeypatch.setattr(vlad_method, "SCALES", (1.0,))
    assert pooled < 0.75 * distance()
