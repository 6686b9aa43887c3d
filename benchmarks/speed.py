"""Times us and the peer in turn, through every interface, and prints Markdown tables.

pip install ".[ros,train]" ultralytics
python -m benchmarks.speed [--seconds 2] [--only peer sizes methods commands graphs]
"""

import argparse
import itertools
import multiprocessing
import pickle
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import commands, contenders, peer
from benchmarks.speed_scenes import Case
from tea_perception.resources import resource_path

_FRAMES, _ROUNDS = 6, 2
Row = dict[str, Any]


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def ours(**settings: Any) -> Callable[[], contenders.Step]:
    return partial(contenders.our_step, settings)


class Bench:
    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder, self.seconds = folder, seconds
        self.frames_file = cache(self._render)

    def _render(self, case: Case) -> Path:
        path = self.folder / f"{case}.frames"
        path.write_bytes(pickle.dumps(list(itertools.islice(case.row(), _FRAMES)), protocol=5))
        return path

    def in_turn(self, case: Case, steps: dict[str, Any], rounds: int = 1) -> Iterator[Row]:
        timings: dict[str, list[contenders.Timing]] = {name: [] for name in steps}
        for _, name in itertools.product(range(rounds), steps):
            arguments = (steps[name], self.frames_file(case), self.seconds)
            timings[name].append(apart(contenders.time_frames, *arguments))
        for name, runs in timings.items():
            ms = {
                stage: 1000 * np.concatenate([run.seconds[stage] for run in runs])
                for stage in runs[0].seconds
            }
            stages = ("network", "detection", "picking", "targets")
            yield {
                "scene": case,
                "who": name,
                "found": runs[-1].found,
                "median ms": np.median(ms["total"]),
                "p99 ms": np.percentile(ms["total"], 99),
                **{stage: np.median(ms[stage]) if stage in ms else "" for stage in stages},
                "MB": round(max(run.peak_memory_mb for run in runs)),
            }

    def peer(self) -> Iterator[Row]:
        model = apart(peer.export_peer, self.folder, Case().row().capture(0)[0])
        for case in (Case(shoots=count) for count in (0, 50, 500)):
            steps = {"ours": ours(), "peer": partial(peer.peer_step, model, case.shoots)}
            if case.shoots == 50:
                steps["ours, fast"] = ours(params=resource_path("config/presets/fast.yaml"))
                paper_size = apart(contenders.export_paper_network, self.folder)
                steps["paper-size network"] = partial(contenders.paper_network_step, paper_size)
            yield from self.in_turn(case, steps, _ROUNDS)

    def sizes(self) -> Iterator[Row]:
        for resolution in ("VGA", "HD720", "HD2K"):
            yield from self.in_turn(Case(resolution), {"ours": ours()})

    def methods(self) -> Iterator[Row]:
        steps = {method: ours(method=method) for method in ("refined", "paper", "mdy7")}
        yield from self.in_turn(Case(), steps)

    def commands(self) -> Iterator[Row]:
        for case in (Case("VGA"), Case()):
            yield from commands.time_commands(case, self.folder)

    def graphs(self) -> Iterator[Row]:
        from benchmarks.graph import measure

        graphs = [("HD720", 15, False), ("HD1080", 30, False)]
        if find_spec("message_filters") and find_spec("vision_msgs"):
            graphs.append(("HD1080", 15, True))
        for resolution, rate_hz, split in graphs:
            figures = apart(measure, resolution, rate_hz, split, 10 * self.seconds)
            kind = "split" if split else "one process"
            yield {"graph": f"{kind}, {resolution} at {rate_hz} Hz", **asdict(figures)}


def print_table(rows: Iterator[Row]) -> None:
    for index, row in enumerate(rows):
        if index == 0:
            print("", "| " + " | ".join(row) + " |", "|---" * len(row) + "|", sep="\n")
        cells = (
            f"{value:.1f}" if isinstance(value, float) else str(value) for value in row.values()
        )
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parts = ["peer", "sizes", "methods", "commands", "graphs"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=2, help="of each contender's turn")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if "peer" in options.only and not find_spec("ultralytics"):
        parser.error("the peer is missing; pip install ultralytics, or leave it out with --only")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.seconds)
        for part in options.only:
            print_table(getattr(bench, part)())


if __name__ == "__main__":
    main()
