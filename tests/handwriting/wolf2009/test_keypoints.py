import cv2
import numpy as np
import pytest
from scipy import ndimage

from gdask.handwriting.wolf2009.keypoints import KEYPOINTS, component_keypoints, dog_keypoints, grid_keypoints


def test_components_of_a_letters_size_are_kept_with_their_boxes():
    ink = np.zeros((200, 400), np.uint8)
    ink[10:30, 20:32] = ink[50:80, 100:145] = 255
    ink[100:103, 10:13] = 255  # a speck
    ink[90:190, 200:230] = 255  # a stain, over two lines high
    ink[10:20, 200:390] = 255  # an edge
    ink[150:170, 50:70] = 60  # show-through
    found = component_keypoints(ink)
    assert found.centres.tolist() == [[25.5, 19.5], [122, 64.5]]
    assert found.boxes.tolist() == [[12, 20], [45, 30]]


def test_the_grid_keeps_the_points_that_have_ink_near():
    ink = np.zeros((120, 160), np.uint8)
    ink[42:58, 62:108] = 255
    distances = ndimage.distance_transform_cdt(ink == 0)
    near = [[x, y] for y in range(5, 120, 10) for x in range(5, 160, 10) if distances[y, x] < 10]
    assert grid_keypoints(ink).centres.tolist() == near


def test_a_blob_is_found_at_its_place_and_in_proportion_to_its_size():
    ink = np.zeros((160, 260), np.uint8)
    sizes = []
    for centre, radius in (((60, 80), 5), ((180, 70), 10)):
        cv2.circle(ink, centre, radius, 255, -1)
        found = dog_keypoints(ink)
        nearest = np.linalg.norm(found.centres - centre, axis=1).argmin()
        assert found.centres[nearest] == pytest.approx(centre, abs=1)
        sizes.append(found.boxes[nearest, 0])
    assert sizes[1] / sizes[0] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("name", KEYPOINTS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 300), (90, 90)])
def test_bare_ground_has_no_keypoints(name, shape):
    assert KEYPOINTS[name](np.zeros(shape, np.uint8)).subsample(10).centres.shape == (0, 2)
