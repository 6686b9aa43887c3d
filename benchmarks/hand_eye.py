"""The error of hand-eye calibration on a rendered, noisy board, for both mountings.

python benchmarks/hand_eye.py [--runs 10]
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from tea_perception.calibration.fitting import Views, closed_form
from tea_perception.calibration.hand_eye import EYE_IN_HAND, EYE_TO_HAND, solve

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support.calibration import gap, session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10, help="of 20 poses each")
    runs = parser.parse_args().runs
    for mounting in (EYE_IN_HAND, EYE_TO_HAND):
        errors: dict[str, list[tuple[float, float]]] = {}
        for seed in range(9000, 9000 + runs):
            recorded = session(mounting, seed)
            views = zip(recorded.bases_from_hand, recorded.sightings(), strict=True)
            poses, sightings = zip(*(view for view in views if view[1]), strict=True)
            result, solvers = (
                solve(poses, sightings),
                closed_form(Views(np.array(poses), sightings, mounting == EYE_IN_HAND)),
            )
            for name, error in (
                ("calibrate", gap(result.carrier_from_camera, recorded.carrier_from_camera)),
                ("its own sigma", (1000 * result.sigma_m, result.sigma_deg)),
                ("solvers alone", gap(solvers.carrier_from_camera, recorded.carrier_from_camera)),
            ):
                errors.setdefault(name, []).append(error)
        for name, values in errors.items():
            (median_mm, median_deg), (worst_mm, worst_deg) = np.percentile(values, [50, 100], 0)
            print(
                f"{mounting}, {name}: median {median_mm:.2f} mm and {median_deg:.3f} deg, "
                f"worst {worst_mm:.2f} mm and {worst_deg:.3f} deg"
            )


if __name__ == "__main__":
    main()
