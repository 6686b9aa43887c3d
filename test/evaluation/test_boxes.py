import numpy as np
import pytest
from support.data import labels

from tea_perception.detection.detections import Detections
from tea_perception.evaluation.boxes import FALSE, IGNORED, match_boxes, shoot_ap50
from tea_perception.evaluation.detection_tally import DetectionTally

A, B, C = [0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 80, 40]


def random_image(random):
    corners = random.uniform(0, 150, (random.integers(0, 15), 2))
    boxes = np.hstack([corners, corners + random.uniform(20, 60, corners.shape)])
    found = np.repeat(boxes, random.integers(0, 3, len(boxes)), axis=0)
    found = np.vstack([found + random.normal(0, 3, found.shape), [C]])
    true = labels(boxes, random.random(len(boxes)) < 0.2)
    return Detections.from_boxes(found, random.random(len(found))), true


@pytest.mark.parametrize("seed", range(3))
def test_ap_equals_the_coco_reference(seed):
    reference = pytest.importorskip("faster_coco_eval")
    random = np.random.default_rng(seed)
    tally, annotations, results = DetectionTally(13, crowds=True), [], []

    def record(image_id, box, **more):
        size = (box[2:] - box[:2]).tolist()
        return {"image_id": image_id, "category_id": 1, "bbox": [*box[:2].tolist(), *size], **more}

    for image_id in range(20):
        found, true = random_image(random)
        tally.add(found, found, true)
        for box, crowd in zip(true.boxes_xyxy, true.ignored, strict=True):
            number = len(annotations) + 1
            annotations.append(record(image_id, box, id=number, iscrowd=int(crowd), area=1))
        for box, score in zip(found.boxes_xyxy, found.scores.tolist(), strict=True):
            results.append(record(image_id, box, score=score))
    images = [{"id": image_id} for image_id in range(20)]
    coco = reference.COCO({"images": images, "annotations": annotations, "categories": [{"id": 1}]})
    scoring = reference.COCOeval_faster(coco, coco.loadRes(results), "bbox")
    scoring.run()
    figures = tally.figures()
    assert 0.2 < figures["ap50"] < 0.9
    assert [figures["ap50_95"], figures["ap50"]] == pytest.approx(scoring.stats[:2], abs=1e-9)


def test_an_ignored_shoot_excuses_one_matching_box_and_a_crowd_all_inside():
    found = Detections.from_boxes([C, C, [45, 5, 55, 15]], [0.9, 0.8, 0.7])
    true = labels([C], ignored=True)
    assert match_boxes(found, true).label_rows[:, 0].tolist() == [IGNORED] * 3
    assert match_boxes(found, true, crowds=False).label_rows[:, 0].tolist() == [
        IGNORED,
        FALSE,
        FALSE,
    ]


def test_shoot_ap50_counts_a_detection_of_an_ignored_label_as_false():
    found = Detections.from_boxes([B, A], [0.9, 0.8])
    assert shoot_ap50([(found, labels([A, B], [False, True]))]) == 0.5
    assert shoot_ap50([(Detections.empty(), labels([A]))]) == shoot_ap50([]) == 0


def test_figures_at_the_working_score():
    true = labels([A, B, C, [90, 0, 99, 9]], grades=[0, 1, 3, 0], cut_uv=[5, 9])
    found = Detections.from_boxes([A, B, C, A, [90, 0, 99, 9]], [0.9] * 4 + [0.1], [0, 2, 0, 0, 0])
    found.cut_uv[:2] = [[8, 13], [5, 29]]
    tally = DetectionTally(13, crowds=True)
    tally.add(found[:4], found, true)
    figures = tally.figures()
    assert figures["precision"] == figures["recall"] == figures["f1"] == 0.75
    assert figures["ap50"] == pytest.approx((76 + 25 * 0.8) / 101)
    assert figures["grade_accuracy"] == 0.5
    assert (figures["model_cuts_within_tolerance"], figures["model_cut_median_px"]) == (0.25, 12.5)


def test_nothing_to_measure_is_none_and_not_zero():
    tally = DetectionTally(13, crowds=True)
    tally.add(Detections.empty(), Detections.empty(), labels([]))
    assert {key for key, value in tally.figures().items() if value is not None} == {
        "shoots",
        "grade_confusion",
    }
