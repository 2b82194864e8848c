import cv2
import numpy as np
import pytest
from pydantic import ValidationError
from skimage.color import rgb2hsv
from skimage.filters import threshold_otsu
from skimage.morphology import convex_hull_object, remove_small_objects
from sklearn.svm import SVC

from gdask.demo.camera import photograph
from gdask.errors import InputError
from gdask.imaging.prepare import trace
from gdask.imaging.segment.colours import GAMMA, PENALTY, by_saturation
from gdask.imaging.segment.examples import learn_aids
from gdask.imaging.segment.scene import Scene
from gdask.imaging.settings import PrepareSettings
from tests.imaging.photographs import enlarged, iou, lay, side, table

SVM = PrepareSettings(segmentation="colour-svm", examples=[("leaf.jpg", "mask.png")])


@pytest.fixture(scope="module")
def example():
    return photograph(side(0), backdrop="graph", ruler=True)


@pytest.fixture(scope="module")
def aids(example):
    return learn_aids(SVM, [(example.image, example.mask * np.uint8(255))], None)


def test_the_table_of_colours_agrees_with_an_svm_run_on_each_pixel(example, aids):
    colours, labels = example.image.reshape(-1, 3), example.mask.ravel()
    svm = SVC(C=PENALTY, gamma=GAMMA).fit(colours[::97] / 255, labels[::97])
    others = photograph(side(0), 30, backdrop="graph", seed=1).image.reshape(-1, 3)[::41]
    assert np.mean(aids["manuscript_colours"][*(others // 8).T] == svm.predict(others / 255)) > 0.97


def test_the_svm_outlines_a_leaf_that_it_has_not_seen(aids):
    shot = photograph(side(3), 20, backdrop="graph", ruler=True, seed=1)
    steps = trace(shot.image, SVM, aids)
    assert iou(steps.mask, shot.mask) > 0.95
    assert steps.prepared.writings[0].angle == pytest.approx(20, abs=2)


def test_the_svm_follows_its_examples(example):
    aids = learn_aids(SVM, [(example.image, (~example.mask).astype(np.uint8))], None)
    # The foreground also holds whatever writing lies on.
    assert (
        enlarged(trace(example.image, SVM, aids).foreground, example.mask.shape)[~example.mask].mean() > 0.9
    )
    assert iou(trace(example.image, SVM, aids).foreground, example.mask) < 0.6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (np.zeros_like, "white on the manuscript"),
        (np.ones_like, "black elsewhere"),
        (np.transpose, "same size"),
    ],
)
def test_a_useless_mask_is_refused_by_name(example, change, message):
    with pytest.raises(InputError, match=f"mask.png.*{message}"):
        learn_aids(SVM, [(example.image, change(example.mask * np.uint8(255)))], None)


def test_the_svm_needs_examples():
    with pytest.raises(ValidationError, match="needs examples"):
        PrepareSettings(segmentation="colour-svm")


def test_saturation_gives_the_convex_hull_of_each_component():
    image = table("white", (240, 360), pitch=16)
    mask = lay(image, side(0), 20, 10, scale=0.35) | lay(image, side(1), 80, 190, scale=0.33)
    image[60:110, 100:185], mask[60:110, 100:185] = image[0, 0], False
    saturation = rgb2hsv(image)[..., 1]
    expected = convex_hull_object(remove_small_objects(saturation > threshold_otsu(saturation)))
    found = by_saturation(Scene.of(image), {})
    assert iou(found, expected) > 0.97
    assert found[70:100, 110:150].all()
    assert cv2.connectedComponents(found.astype(np.uint8))[0] == 3


@pytest.mark.parametrize("backdrop", ["white", "graph", "grey", "blue"])
def test_saturation_finds_a_leaf_more_vivid_or_less_than_its_backdrop(backdrop):
    shot = photograph(side(1), 10, backdrop=backdrop)
    steps = trace(shot.image, PrepareSettings(segmentation="saturation"))
    assert iou(steps.mask, convex_hull_object(shot.mask)) > 0.93
