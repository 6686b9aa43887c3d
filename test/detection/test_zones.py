import cv2
import numpy as np
import pytest

from tea_perception.detection.detections import Detections
from tea_perception.detection.zones import picking_zones, shoots_of


def zones_at(*cuts_uv, scores=0.9):
    """Zones of shoots that are 50 px long."""
    cuts_uv = np.array(cuts_uv, float)
    boxes = np.tile([0, 0, 10, 50], (len(cuts_uv), 1))
    return Detections.from_boxes(picking_zones(boxes, cuts_uv), scores)


@pytest.fixture
def mask():
    """An upright shoot from (45, 100) to (45, 50)."""
    mask = np.zeros((150, 300), np.uint8)
    mask[50:100, 40:50] = 1
    return mask


def test_a_zone_is_a_square_that_scales_with_its_shoot():
    zones = picking_zones(np.array([[0, 0, 10, 50], [0, 0, 100, 30]]), np.full((2, 2), 50))
    assert zones.tolist() == [[40, 40, 60, 60], [30, 30, 70, 70]]


def test_a_shoot_is_the_segment_on_its_zone(mask):
    mask[50:100, 70:80] = 1
    shoots = shoots_of(zones_at((45, 100)), mask)
    assert shoots.boxes_xyxy.tolist() == [[40, 50, 50, 100]]
    assert shoots.cut_uv.tolist() == [[45, 100]]
    assert shoots.tip_uv[0] == pytest.approx((45, 50), abs=1)


def test_the_tip_needs_no_upright_camera(mask):
    shoots = shoots_of(zones_at((100, 45)), np.ascontiguousarray(mask.T))
    assert shoots.tip_uv[0] == pytest.approx((50, 45), abs=1)


def test_the_box_reaches_the_cut_point_where_the_stem_is_lost(mask):
    assert shoots_of(zones_at((45, 108)), mask).boxes_xyxy.tolist() == [[40, 50, 50, 108]]


def test_zones_on_no_segment_are_dropped(mask):
    zones = zones_at((200, 100), (45, 100), (-90, -90), (900, 900), scores=[0.9, 0.8, 0.7, 0.6])
    assert shoots_of(zones, mask).scores.tolist() == [0.8]
    assert len(shoots_of(Detections.empty(), mask)) == 0


@pytest.fixture
def touching(mask):
    mask[50:100, 70:80] = 1
    return cv2.line(mask, (45, 55), (75, 55), 1, 3)


def test_touching_shoots_share_their_segment(touching):
    shoots = shoots_of(zones_at((45, 100), (75, 100)), touching)
    assert shoots.boxes_xyxy.tolist() == [[40, 50, 60, 100], [60, 50, 80, 100]]


def test_a_weak_zone_changes_no_other_shoot(touching):
    alone = shoots_of(zones_at((45, 100)), touching)
    both = shoots_of(zones_at((45, 100), (75, 100), scores=[0.9, 0.1]), touching)
    assert both.boxes_xyxy[0].tolist() == alone.boxes_xyxy[0].tolist()


def test_a_huge_segment_is_cut_to_the_size_that_the_zone_implies(mask):
    mask[50:60, 40:300] = 1
    assert shoots_of(zones_at((45, 100)), mask).boxes_xyxy[0, 2] < 120
