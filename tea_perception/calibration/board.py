"""The ChArUco board: its page to print, and its corners in an image."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from tea_perception.batch import Array
from tea_perception.errors import InputError
from tea_perception.frame import Intrinsics
from tea_perception.geometry import move_points

# With odd counts the pattern is the same before and after OpenCV 4.6.
COLUMNS, ROWS = 7, 5
_MARKER_SHARE = 0.75
_LEAST_CORNERS = 10
_PX_PER_MM = 16
_A4_MM, _MARGIN_MM = (297, 210), 17
_aruco: Any = getattr(cv2, "aruco", None)
# OpenCV 4.7 replaced the module's functions with classes.
_HAS_DETECTOR = hasattr(_aruco, "CharucoDetector")


@dataclass(frozen=True, eq=False)
class Sighting:
    """`corners_m` lie in the board's own plane, about its centre."""

    corners_m: Array
    camera_from_board: Array
    #: Of that pose's shift and turn along the board's own axes, from the corners' scatter.
    covariance: Array

    @property
    def is_whole(self) -> bool:
        return len(self.corners_m) == (COLUMNS - 1) * (ROWS - 1)


class Board:
    def __init__(self, square_m: float) -> None:
        if _aruco is None:
            raise InputError(
                f"OpenCV {cv2.__version__} is installed without its aruco module; use the "
                "distribution's python3-opencv, or OpenCV 4.7 or later."
            )
        self.square_m = square_m
        self._dictionary = _aruco.getPredefinedDictionary(_aruco.DICT_4X4_50)
        sizes = (square_m, square_m * _MARKER_SHARE, self._dictionary)
        if _HAS_DETECTOR:
            self._board = _aruco.CharucoBoard((COLUMNS, ROWS), *sizes)
            corners_m = self._board.getChessboardCorners()
        else:
            self._board = _aruco.CharucoBoard_create(COLUMNS, ROWS, *sizes)
            corners_m = self._board.chessboardCorners
        self._corners_m = np.asarray(corners_m, float) - np.mean(corners_m, 0)

    def picture(self, square_px: int) -> Array:
        draw = self._board.generateImage if _HAS_DETECTOR else self._board.draw
        return draw((COLUMNS * square_px, ROWS * square_px))

    def write_pdf(self, path: Path) -> None:
        """At true size, on A4 where it fits."""
        square_mm = 1000 * self.square_m
        square_px = 8 * round(square_mm * _PX_PER_MM / 8)
        px_per_mm = square_px / square_mm
        picture = self.picture(square_px)
        page_px = np.multiply(_A4_MM[::-1], px_per_mm)
        margins = np.maximum((page_px - picture.shape) / 2, _MARGIN_MM * px_per_mm).round()
        page = np.pad(picture, [(int(margin),) * 2 for margin in margins], constant_values=255)
        caption = (
            f"Print at 100%. The {COLUMNS} squares of a row must measure "
            f"{COLUMNS * square_mm:g} mm, and one square {square_mm:g} mm."
        )
        corner = (int(margins[1]), len(page) - int(margins[0]) + 7 * _PX_PER_MM)
        cv2.putText(page, caption, corner, cv2.FONT_HERSHEY_SIMPLEX, 1.8, (0,), 3)
        Image.fromarray(page > 127).save(path, "PDF", resolution=25.4 * px_per_mm)

    def find(self, color: Array, camera: Intrinsics) -> Sighting | None:
        grey = cv2.cvtColor(color, cv2.COLOR_BGR2GRAY)
        corners_uv, ids = self._detect(grey)
        if ids is None or len(ids) < _LEAST_CORNERS:
            return None
        corners_m = self._corners_m[ids.ravel()]
        corners_uv = _sharpened(grey, corners_uv.reshape(-1, 2), corners_m / self.square_m)
        lens = camera.matrix, np.zeros(5)
        found, turn, shift_m = cv2.solvePnP(corners_m, corners_uv, *lens, flags=cv2.SOLVEPNP_IPPE)
        turn, shift_m = cv2.solvePnPRefineLM(corners_m, corners_uv, *lens, turn, shift_m)
        camera_from_board = np.eye(4)
        camera_from_board[:3] = np.column_stack([cv2.Rodrigues(turn)[0], shift_m])
        if not found or not np.isfinite(camera_from_board).all():
            return None
        covariance = _pose_covariance(corners_m, corners_uv, camera, camera_from_board)
        return Sighting(corners_m, camera_from_board, covariance)

    def _detect(self, grey: Array) -> tuple[Any, Any]:
        if _HAS_DETECTOR:
            return _aruco.CharucoDetector(self._board).detectBoard(grey)[:2]
        markers, ids, _ = _aruco.detectMarkers(grey, self._dictionary)
        if ids is None:
            return None, None
        return _aruco.interpolateCornersCharuco(markers, ids, grey, self._board)[1:]


def _sharpened(grey: Array, corners_uv: Array, corners_in_squares: Array) -> Array:
    """Some OpenCV versions put ChArUco corners half a pixel off; this step is alike in all."""
    square_px = np.sqrt(corners_uv.var(0).sum() / corners_in_squares.var(0).sum())
    # A wider window would take in the markers.
    reach_px = max(2, int(square_px * (1 - _MARKER_SHARE) / 2))
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.001)
    corners_uv = cv2.cornerSubPix(grey, corners_uv.copy(), (reach_px, reach_px), (-1, -1), stop)
    return corners_uv.reshape(-1, 2).astype(float)


def _pose_covariance(
    corners_m: Array, corners_uv: Array, camera: Intrinsics, camera_from_board: Array
) -> Array:
    def project(points_m: Array) -> Array:
        return camera.project(move_points(camera_from_board, points_m)).ravel()

    fitted_uv, step = project(corners_m), 1e-6
    moves = [*np.eye(3), *(np.cross(axis, corners_m) for axis in np.eye(3))]
    slopes = np.array([project(corners_m + step * move) - fitted_uv for move in moves]) / step
    scatter_px2 = ((fitted_uv - corners_uv.ravel()) ** 2).sum() / (len(fitted_uv) - 6)
    return scatter_px2 * np.linalg.inv(slopes @ slopes.T)
