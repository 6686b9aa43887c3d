"""Times `detect` and `replay` as whole commands, on a short input and one ten times as long."""

import itertools
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.measuring import there_and_back
from benchmarks.speed_scenes import Case
from tea_perception.frame import Frame
from tea_perception.images.photos import write_image
from tea_perception.sources.bag_writing import BagWriter, tf_message

_SHORT, _LONG, _RENDERED = 20, 200, 6
_COMMAND_THEN_MEMORY = """
import atexit
from benchmarks.measuring import peak_bytes
from tea_perception.cli.main import main
atexit.register(lambda: print(peak_bytes()))
main()
"""


def _write_bag(frames: Iterator[Frame], path: Path) -> Path:
    with BagWriter(path.with_suffix(".mcap")) as bag:
        for frame in frames:
            if frame.pose:
                link = ("odom", frame.frame_id, frame.pose.target_from_camera)
                bag.write("/tf", tf_message(frame.stamp_ns, link), frame.stamp_ns)
            bag.write_frame(frame)
    return path.with_suffix(".mcap")


def _write_photos(frames: Iterator[Frame], path: Path) -> Path:
    path.mkdir()
    for index, frame in enumerate(frames):
        write_image(path / f"{index}.jpg", frame.color)
    return path


def _run(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    started = time.perf_counter()
    command = [sys.executable, "-c", _COMMAND_THEN_MEMORY, *map(str, arguments)]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    return time.perf_counter() - started, int(output.split()[-1]) / 1e6


def time_commands(case: Case, folder: Path) -> Iterator[dict[str, Any]]:
    rendered = list(itertools.islice(case.row(), _RENDERED))
    for command, write in (("replay", _write_bag), ("detect", _write_photos)):
        runs = []
        for count in (_SHORT, _LONG):
            scratch = folder / "command"
            scratch.mkdir()
            frames = (
                replace(
                    rendered[there_and_back(index, _RENDERED)], stamp_ns=(30 + index) * 10**9 // 30
                )
                for index in range(count)
            )
            source = write(frames, scratch / "input")
            os.sync()  # or writing the input would compete with the command
            runs.append(_run(command, source, "--out", scratch / "out", "--target-frame=odom"))
            shutil.rmtree(scratch)
        (short_s, short_mb), (long_s, long_mb) = runs
        yield {
            "scene": case,
            "command": command,
            f"{_SHORT} frames, s": short_s,
            f"{_LONG} frames, s": long_s,
            "ms for each further frame": 1000 * (long_s - short_s) / (_LONG - _SHORT),
            f"MB, {_SHORT} frames": round(short_mb),
            f"MB, {_LONG} frames": round(long_mb),
        }
