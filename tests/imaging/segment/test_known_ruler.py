import cv2
import numpy as np
import pytest

from gdask.demo.camera import photograph
from gdask.demo.studio import draw_ruler
from gdask.errors import InputError
from gdask.imaging.prepare import trace
from gdask.imaging.rasters import as_grey
from gdask.imaging.segment.examples import learn_aids
from gdask.imaging.segment.known_ruler import find_rulers
from gdask.imaging.segment.scene import Scene
from gdask.imaging.settings import PrepareSettings
from tests.imaging.photographs import DEFAULT, enlarged, iou, lay, side, table

SETTINGS = PrepareSettings(ruler="ruler.png")


@pytest.fixture(scope="module")
def ruler():
    """Wooden, so that the default does not know it by its colour."""
    picture = (draw_ruler(900, 110) * (0.62, 0.42, 0.2)).astype(np.uint8)
    return cv2.putText(
        picture, "LIBRARY OF ALDERMERE", (260, 88), cv2.FONT_HERSHEY_SIMPLEX, 1, (20, 20, 20), 2
    )


@pytest.fixture(scope="module")
def aids(ruler):
    return learn_aids(SETTINGS, [], ruler)


def lay_ruler(image, ruler, angle, scale, corner):
    transform = cv2.getRotationMatrix2D((0, 0), angle, scale)
    transform[:, 2] = corner
    mask = cv2.warpAffine(np.ones(ruler.shape[:2], np.uint8), transform, image.shape[1::-1]) > 0
    image[mask] = cv2.warpAffine(ruler, transform, image.shape[1::-1])[mask]
    return mask


def rulers_in(image, aids):
    scene = Scene.of(image)
    return find_rulers(as_grey(image), scene, trace(image, DEFAULT).foreground, aids)


@pytest.mark.parametrize(
    ("angle", "scale", "corner"), [(0, 0.7, (60, 455)), (-8, 0.6, (100, 420)), (90, 0.6, (540, 600))]
)
def test_the_ruler_is_found_where_it_was_put_and_the_leaf_over_it_is_spared(
    ruler, aids, angle, scale, corner
):
    image = table("blue", (640, 760))
    placed = lay_ruler(image, ruler, angle, scale, corner)
    leaf = lay(image, side(0), 100, 120)
    assert (placed & leaf).any()
    assert iou(rulers_in(image, aids), placed & ~leaf) > 0.8
    mask = trace(image, SETTINGS, aids).mask
    assert iou(mask, leaf) > 0.96
    assert enlarged(mask, image.shape)[placed & ~leaf].mean() < 0.03


def test_both_of_two_rulers_are_found(ruler, aids):
    image = table("blue", (700, 800))
    placed = lay_ruler(image, ruler, 0, 0.6, (40, 600)) | lay_ruler(image, ruler, 90, 0.6, (680, 600))
    lay(image, side(0), 100, 100)
    assert iou(rulers_in(image, aids), placed) > 0.8


def test_no_ruler_is_seen_where_there_is_none(aids):
    assert not rulers_in(photograph(side(0), label="ENA 1").image, aids).any()
    assert not rulers_in(np.full((200, 300, 3), 90, np.uint8), aids).any()


def test_a_featureless_picture_of_a_ruler_is_refused_by_name():
    with pytest.raises(InputError, match=r"ruler\.png: too little detail"):
        learn_aids(SETTINGS, [], np.full((60, 600, 3), 200, np.uint8))
