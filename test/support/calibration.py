"""An arm that shows a rendered, noisy board to its camera, and the bag that it records."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tea_perception.calibration.board import COLUMNS, ROWS, Board
from tea_perception.calibration.hand_eye import EYE_IN_HAND
from tea_perception.frame import Intrinsics
from tea_perception.geometry import invert, transform_from
from tea_perception.images.codec import image_fields
from tea_perception.sources.bag_writing import (
    COLOR_TOPIC,
    INFO_TOPIC,
    BagWriter,
    header,
    make,
    tf_message,
)
from tea_perception.sources.camera_info import camera_info_fields

#: The middle of a ZED Mini's HD720 image.
CAMERA = Intrinsics(640, 480, 700, 700, 319.5, 239.5)
if not hasattr(cv2, "aruco"):
    pytest.skip("this OpenCV has no aruco module", allow_module_level=True)
BOARD = Board(0.035)
OPTICAL, LINK = "zed_left_camera_optical_frame", "zed_camera_link"
LINK_FROM_CAMERA = transform_from([0, 0.0315, 0.01325], [-0.5, 0.5, -0.5, 0.5])
_SQUARE_PX = 96
_PAGE = np.pad(BOARD.picture(_SQUARE_PX), _SQUARE_PX // 2, constant_values=255)


def motion(shift_m, turn_deg):
    return transform_from(shift_m, Rotation.from_rotvec(np.radians(turn_deg)).as_quat())


def gap(a, b):
    """Between two transforms, in millimetres and degrees."""
    turn = Rotation.from_matrix(a[:3, :3].T @ b[:3, :3]).magnitude()
    return 1000 * np.linalg.norm(a[:3, 3] - b[:3, 3]), np.degrees(turn)


def photo(camera_from_board, random, square_m=0.035):
    """Drawn at twice the size and shrunk, then blurred, unevenly lit and noisy."""
    large = CAMERA.resized(2 * CAMERA.width, 2 * CAMERA.height)
    step_m = square_m / _SQUARE_PX
    left_m, top_m = (step_m / 2 - square_m * (count + 1) / 2 for count in (COLUMNS, ROWS))
    board_from_page = np.array([[step_m, 0, left_m], [0, step_m, top_m], [0, 0, 0], [0, 0, 1]])
    homography = large.matrix @ camera_from_board[:3] @ board_from_page
    image = cv2.warpPerspective(_PAGE, homography, (large.width, large.height), borderValue=110)
    image = cv2.resize(image, (CAMERA.width, CAMERA.height), interpolation=cv2.INTER_AREA)
    image = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 0.8)
    image = 25 + image * np.linspace(0.55, 0.8, CAMERA.width, dtype=np.float32)
    image += 4 * random.standard_normal(image.shape, np.float32)
    return cv2.cvtColor(image.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


@dataclass
class Session:
    carrier_from_camera: np.ndarray
    bases_from_hand: list
    photos: list

    def sightings(self):
        return [BOARD.find(image, CAMERA) for image in self.photos]


def session(mounting, seed=0, count=20, turns_deg=(30, 30, 40), square_m=0.035):
    """The arm misreports each pose by 0.1 mm and 0.02 degrees about each axis."""
    random = np.random.default_rng(seed)
    on_hand = motion(random.uniform(-0.08, 0.08, 3), random.uniform(-100, 100, 3))
    on_base = motion(random.uniform(-0.6, 0.6, 3), random.uniform(-100, 100, 3))
    poses, photos = [], []
    for _ in range(count):
        place_m = random.uniform((-0.06, -0.04, 0.35), (0.06, 0.04, 0.55))
        camera_from_board = motion(place_m, random.uniform(-1, 1, 3) * turns_deg)
        link = invert(camera_from_board) if mounting == EYE_IN_HAND else camera_from_board
        error = motion(random.normal(0, 0.0001, 3), random.normal(0, 0.02, 3))
        poses.append(on_base @ link @ invert(on_hand) @ error)
        photos.append(photo(camera_from_board, random, square_m))
    return Session(on_hand if mounting == EYE_IN_HAND else on_base, poses, photos)


def write_bag(path, recorded, static=(), moving=(), snapshots=False):
    """Each pose is held for 0.6 s. The image on the way to it still shows the pose before."""
    with BagWriter(path) as bag:

        def write_image(stamp_ns, image):
            for topic, kind, fields in (
                (INFO_TOPIC, "CameraInfo", camera_info_fields(CAMERA)),
                (COLOR_TOPIC, "Image", image_fields(image)),
            ):
                message = make(
                    f"sensor_msgs/msg/{kind}", header=header(stamp_ns, OPTICAL), **fields
                )
                bag.write(topic, message, stamp_ns)

        if static:
            bag.write("/tf_static", tf_message(0, *static), 10**18)
        for index, pose in enumerate(recorded.bases_from_hand):
            for tenth in [4] if snapshots else range(7):
                stamp_ns = 10**18 + (8 * index + tenth) * 10**8
                bag.write(
                    "/tf", tf_message(stamp_ns, ("base_link", "tool0", pose), *moving), stamp_ns
                )
                if tenth in (0, 4):
                    write_image(stamp_ns, recorded.photos[index - (tenth == 0)])
    return path
