"""Settings of tracking, filters and arms."""

import re

from pydantic import ValidationInfo, field_validator, model_validator

from tea_perception.grades import GRADES
from tea_perception.settings.declaration import SettingsGroup, setting


class TargetSettings(SettingsGroup):
    """Targets"""

    target_frame: str = setting("", "The frame of all poses; empty means the optical frame.")
    tracking_frame: str = setting("", "A frame in which shoots stand still; empty: target_frame.")
    confirm_frames: int = setting(
        4, "Frames in a row that must agree on a new target.", low=2, high=100, live=True
    )
    fusion_s: float = setting(
        3.0, "How long a measurement keeps its weight.", unit="s", low=0.1, high=60, live=True
    )
    lost_after_s: float = setting(
        0.7,
        "A target in clear view that is not found for this long is withheld.",
        unit="s",
        low=0.05,
        high=60,
        live=True,
    )
    memory_s: float = setting(
        10.0,
        "How long a target lasts while it is hidden or out of view.",
        unit="s",
        low=0.5,
        high=600,
        live=True,
    )
    pose_sigma_m: float = setting(
        0.0005,
        "The error of the hand-eye calibration, added to each covariance.",
        unit="m",
        low=0,
        high=0.05,
        live=True,
    )
    odometry_drift: float = setting(
        0.003,
        "The tracking frame's error for each metre that the camera moves.",
        unit="m/m",
        low=0,
        high=0.2,
        live=True,
    )
    min_target_score: float = setting(
        0.78, "The lowest mean detection score of a target.", low=0, high=1, live=True
    )
    max_sigma_m: float = setting(
        0.005,
        "The largest standard deviation of a target in any direction, sway included.",
        unit="m",
        low=0.0005,
        high=0.1,
        live=True,
    )
    max_sway_m: float = setting(
        0.009, "The largest swing from the centre.", unit="m", low=0.001, high=0.05, live=True
    )
    max_scene_shift_m: float = setting(
        0.006,
        "When most shoots shift the same way by more than this, all are withheld.",
        unit="m",
        low=0.002,
        high=0.05,
        live=True,
    )
    max_tilt_deg: float = setting(
        180.0, "The largest lean from upright; 180 is off.", unit="deg", low=0, high=180, live=True
    )
    grades: list[str] = setting([], "The grades to pick; empty means all.", live=True)
    reach_box_m: list[float] = setting(
        [],
        "Lowest x, y, z, then highest x, y, z, in target_frame: one box, or one for each arm.",
        unit="m",
        live=True,
    )
    reach_shell_m: list[float] = setting(
        [],
        "Centre x, y, z, inner and outer radius, in target_frame: one shell, or one for each arm.",
        unit="m",
        live=True,
    )
    keep_out_boxes_m: list[float] = setting(
        [], "Boxes to stay out of, six numbers each, as in reach_box_m.", unit="m", live=True
    )
    arms: list[str] = setting(["arm"], "Each name gets next_pick, picked and missed topics.")
    arm_timeout_s: float = setting(
        10.0, "How long an arm keeps a target.", unit="s", low=0.1, high=100, live=True
    )
    arm_spacing_m: float = setting(
        0.03,
        "The least distance between two arms' targets.",
        unit="m",
        low=0.01,
        high=2,
        live=True,
    )
    max_attempts: int = setting(
        2, "A shoot that was missed this often is given up.", low=1, high=100, live=True
    )

    @field_validator("grades")
    @classmethod
    def _known_grades(cls, grades: list[str]) -> list[str]:
        if unknown := [grade for grade in grades if grade not in GRADES]:
            raise ValueError(
                f"The setting grades cannot hold {unknown[0]!r}; choose from {', '.join(GRADES)}."
            )
        return grades

    @field_validator("arms")
    @classmethod
    def _topic_names(cls, arms: list[str]) -> list[str]:
        fit = all(re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", arm) for arm in arms)
        if not arms or not fit or len(set(arms)) < len(arms):
            raise ValueError(
                f"The setting arms cannot be {arms}; give each arm its own name, made of letters, "
                "digits and single underscores."
            )
        return arms

    @field_validator("reach_box_m", "keep_out_boxes_m")
    @classmethod
    def _whole_boxes(cls, numbers: list[float], info: ValidationInfo) -> list[float]:
        lows = (index for index in range(len(numbers)) if index % 6 < 3)
        if len(numbers) % 6 or any(numbers[low] >= numbers[low + 3] for low in lows):
            raise ValueError(
                f"The setting {info.field_name} does not describe boxes; give six numbers for "
                "each: its lowest x, y and z, then its highest."
            )
        return numbers

    @field_validator("reach_shell_m")
    @classmethod
    def _whole_shells(cls, numbers: list[float]) -> list[float]:
        radii = zip(numbers[3::5], numbers[4::5], strict=True)
        if len(numbers) % 5 or not all(0 <= inner < outer for inner, outer in radii):
            raise ValueError(
                "The setting reach_shell_m does not describe shells; give five numbers for each: "
                "x, y, z, the inner radius and a larger outer one."
            )
        return numbers

    @model_validator(mode="after")
    def _fit_together(self) -> "TargetSettings":
        for name, size in (("reach_box_m", 6), ("reach_shell_m", 5)):
            count = len(getattr(self, name)) // size
            if count not in (0, 1, len(self.arms)):
                raise ValueError(
                    f"The setting {name} holds {count} volumes but arms names {len(self.arms)}; "
                    "give one volume, or one for each arm."
                )
        if self.max_tilt_deg < 180 and not (self.target_frame or self.tracking_frame):
            raise ValueError(
                "The setting max_tilt_deg needs to know which way is up; set target_frame or "
                "tracking_frame."
            )
        return self
