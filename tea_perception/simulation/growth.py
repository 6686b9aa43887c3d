"""Grows one tile, a slice across the row: twigs, their old leaves, and the shoots on top."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.geometry import perpendicular, unit
from tea_perception.simulation.parts import BUD, LEAF, STEM, make_parts
from tea_perception.simulation.style import Style

TILE_M, ROW_WIDTH_M = 0.25, 1.0
TABLE_HEIGHT_M = 0.75
UP = np.array([0.0, 0.0, 1.0])
_MAX_TWIG_LEAVES = 5


@dataclass(frozen=True, eq=False)
class Shoots(Batch):
    """In the world frame. A grade is also the number of young leaves."""

    ids: Array
    grades: Array
    cut_m: Array
    tip_m: Array
    sway_phases: Array

    @property
    def axes(self) -> Array:
        return unit(self.tip_m - self.cut_m)


@dataclass(frozen=True, eq=False)
class _Nodes(Batch):
    """Places on a stem from which something grows, towards `outward`."""

    position_m: Array
    axis: Array
    outward: Array
    sway_phase: Array

    def along(self, distance_m: Array) -> "_Nodes":
        return replace(self, position_m=self.position_m + self.axis * distance_m[:, None])

    def turned(self, angle: Array) -> "_Nodes":
        across = np.cross(self.axis, self.outward)
        outward = self.outward * np.cos(angle)[:, None] + across * np.sin(angle)[:, None]
        return replace(self, outward=outward)

    def tilted(self, angle: Array) -> "_Nodes":
        cos, sin = np.cos(angle)[:, None], np.sin(angle)[:, None]
        axis, outward = self.axis * cos + self.outward * sin, self.outward * cos - self.axis * sin
        return replace(self, axis=axis, outward=outward)


class TileGrower:
    def __init__(self, style: Style, random: np.random.Generator) -> None:
        self.style, self.random = style, random
        self._parts: list[Array] = []

    def grow(self, start_x_m: float, first_id: int) -> tuple[Array, Shoots]:
        style = self.style
        twigs = self._scatter(start_x_m, style.twigs_per_m2, 0, style.unevenness_m + 0.05)
        twigs = twigs[np.argsort(-twigs.position_m[:, 2])]
        self._add_twigs(twigs)
        undergrowth = self._scatter(start_x_m, 650, 0.09, 0.22)
        self._add_old_leaves(undergrowth, youth=0, scale=1.25)

        # Light reaches the highest twigs, so they are the ones that flush.
        count = min(
            self.random.poisson(style.shoots_per_m2 * TILE_M * ROW_WIDTH_M), len(twigs) // 2
        )
        flushing = self.random.choice(len(twigs) // 2, count, replace=False)
        buds, vigour = twigs[flushing], np.ones(count)
        axils = buds[self.random.random(count) < 0.15]
        axils = axils.along(self._between(axils, -0.035, -0.014))
        axils = axils.tilted(self._between(axils, 0.35, 0.7))
        nodes = _Nodes.concatenate([buds, axils])
        shoots = self._add_shoots(nodes, np.append(vigour, np.full(len(axils), 0.72)), first_id)
        return np.concatenate(self._parts), shoots

    def _between(self, nodes: _Nodes, low: float, high: float) -> Array:
        return self.random.uniform(low, high, len(nodes))

    def _varied(self, nodes: _Nodes, color: Array, spread: float) -> Array:
        brightness = self.random.normal(1, spread, (len(nodes), 1))
        return (color * brightness * self.random.normal(1, spread / 3, (len(nodes), 3))).clip(0, 1)

    def _add(self, kind: int, nodes: _Nodes, keep: Any = slice(None), **fields: Any) -> None:
        parts = make_parts(
            kind,
            nodes.position_m,
            direction=nodes.axis,
            side=np.cross(nodes.axis, nodes.outward),
            sway_phase=nodes.sway_phase,
            texture_offset=self._between(nodes, 0, 256),
            **fields,
        )
        self._parts.append(parts[keep])

    def _scatter(self, start_x_m: float, per_m2: float, top_m: float, bottom_m: float) -> _Nodes:
        random, count = self.random, round(per_m2 * TILE_M * ROW_WIDTH_M)
        xy_m = (random.random((count, 2)) - (0, 0.5)) * (TILE_M, ROW_WIDTH_M) + (start_x_m, 0)
        height_m = TABLE_HEIGHT_M - random.uniform(top_m, bottom_m, count) - 0.15 * xy_m[:, 1] ** 2
        axis = unit(UP + random.normal(0, self.style.lean, (count, 3)) * (1, 1, 0))
        outward = perpendicular(random.normal(size=(count, 3)), axis)
        # Gusts travel along the row, and each twig also has a beat of its own.
        sway_phase = 4 * xy_m[:, 0] + random.uniform(0, 2.5, count)
        return _Nodes(np.column_stack([xy_m, height_m]), axis, outward, sway_phase)

    def _add_twigs(self, twigs: _Nodes) -> None:
        style = self.style
        wood = self._varied(twigs, style.wood_color, 0.2)
        greenness = self._between(twigs, -0.6, 0.8).clip(style.youth)[:, None]
        self._add(
            STEM,
            replace(twigs, axis=-twigs.axis),
            length_m=self._between(twigs, 0.09, 0.18),
            half_width_m=self._between(twigs, 0.0008, 0.0016),
            bend=self._between(twigs, -0.2, 0.2),
            color=wood + (style.young_color * 0.8 - wood) * greenness,
            tip_color=wood * 0.8,
        )
        for rank in range(_MAX_TWIG_LEAVES):
            twigs = twigs.along(-self._between(twigs, 0.011, 0.026) * (1 if rank else 0.15))
            twigs = twigs.turned(self._between(twigs, 2.0, 3.3))
            leafy = twigs[self.random.random(len(twigs)) < 0.85]
            self._add_old_leaves(leafy, style.youth * 0.85**rank, scale=min(0.85 + rank / 10, 1.05))

    def _add_old_leaves(self, nodes: _Nodes, youth: float, scale: float) -> None:
        style = self.style
        length_m = style.leaf_length_m * scale * self._between(nodes, 0.55, 1.25)
        # A few leaves are tender or yellowed, so that colour alone does not make a shoot.
        tender = (self.random.random(len(nodes)) < 0.04) * self._between(nodes, 0.2, 0.8)
        blend = (youth + tender + self._between(nodes, -0.08, 0.12)).clip(-0.1, 1)[:, None]
        color = self._varied(
            nodes, style.old_color + (style.young_color - style.old_color) * blend, 0.13
        )
        self._add(
            LEAF,
            nodes.tilted(self._between(nodes, 0.75, 1.65) - 0.2 * youth),
            length_m=length_m,
            half_width_m=length_m / style.leaf_slenderness * self._between(nodes, 0.42, 0.58),
            bend=self._between(nodes, -0.2, 0.8),
            fold=self._between(nodes, -0.1, 0.55),
            twist=self.random.normal(0, 0.4, len(nodes)),
            taper=self._between(nodes, 0.85, 1.2),
            color=color,
            tip_color=self._varied(nodes, color, 0.08),
            gloss=style.gloss * self._between(nodes, 0.3, 1.4),
            vein_contrast=style.vein_contrast * self._between(nodes, 0.5, 1.3),
        )

    def _add_shoots(self, nodes: _Nodes, vigour: Array, first_id: int) -> Shoots:
        style, random, count = self.style, self.random, len(nodes)
        ids = first_id + np.arange(count)
        grades = random.choice(3, count, p=[0.25, 0.42, 0.33])
        length_m = style.shoot_length_m * vigour * self._between(nodes, 0.75, 1.25)
        length_m *= np.array([0.75, 1.0, 1.2])[grades]
        color = self._varied(nodes, style.young_color, 0.08)
        tip_color = self._varied(nodes, style.tip_color, 0.08)
        radius_m = (length_m * self._between(nodes, 0.028, 0.045)).clip(0.0006, 0.0013)

        cut = self._add_stalks(nodes, length_m, radius_m, color)
        stem_m = length_m * (
            self._between(nodes, 0.1, 0.25) + grades * self._between(nodes, 0.05, 0.16)
        )
        shoot = {"shoot_id": ids, "color": color, "gloss": 0.25 * style.gloss}
        self._add(STEM, cut, length_m=stem_m * 1.25, half_width_m=radius_m, **shoot)
        shoot["tip_color"] = tip_color
        bud = cut.along(stem_m).tilted(self._between(nodes, -0.12, 0.12))
        bud_m = length_m - stem_m
        plumpness = self._between(nodes, 0.075, 0.14) * (1.25 - 0.55 * style.openness)
        self._add(
            BUD,
            bud,
            length_m=bud_m,
            half_width_m=bud_m * plumpness * np.where(grades, 0.85, 1.15),
            taper=self._between(nodes, 0.75, 1.25),
            vein_contrast=self._between(nodes, 0, 1),
            **shoot,
        )

        node = cut.along(np.minimum(0.1 * length_m, 0.0025))
        for rank in (1, 2):
            # Of two leaves the lower is the older: it is longer and more open.
            age = (grades - rank).clip(0)
            opened = (style.openness * self._between(nodes, 0.35, 1) + 0.18 * age).clip(0, 1)
            leaf_m = (
                length_m * self._between(nodes, 0.5, 0.9) * (1 + 0.25 * opened - 0.15 * (rank - 1))
            )
            self._add(
                LEAF,
                node.tilted(self._between(nodes, 0.16, 0.42) + 0.7 * opened),
                keep=grades >= rank,
                length_m=leaf_m,
                half_width_m=leaf_m * self._between(nodes, 0.13, 0.2),
                bend=self._between(nodes, -0.45, 0.1) + 0.8 * opened,
                fold=self._between(nodes, 0.8, 1.2) - 0.65 * opened,
                twist=random.normal(0, 0.3, count),
                taper=self._between(nodes, 0.85, 1.35),
                vein_contrast=self._between(nodes, 0.1, 0.6),
                **shoot,
            )
            node = cut.along(stem_m * 0.85).turned(self._between(nodes, 2.2, 3.6))
        return Shoots(ids, grades, cut.position_m, bud.along(bud_m).position_m, nodes.sway_phase)

    def _add_stalks(self, nodes: _Nodes, length_m: Array, radius_m: Array, color: Array) -> _Nodes:
        """The green stem and the small scale leaves that stay on the bush. Returns its top."""
        nodes = nodes.turned(self._between(nodes, 0, 6.3)).tilted(self._between(nodes, 0, 0.2))
        stalk_m = length_m * (0.08 + self._between(nodes, 0, 0.85) ** 2)
        self._add(
            STEM,
            nodes,
            length_m=stalk_m,
            half_width_m=radius_m * 1.1,
            color=color + (self.style.wood_color - color) * self._between(nodes, 0, 0.6)[:, None],
            tip_color=color * 0.95,
        )
        for share in (0.55, 0.3):
            scale_m = (length_m * self._between(nodes, 0.12, 0.3)).clip(0, 0.007)
            node = nodes.along(stalk_m * self._between(nodes, 0.5, 1) ** (0.5 / share**2))
            self._add(
                LEAF,
                node.turned(self._between(nodes, 0, 6.3)).tilted(self._between(nodes, 0.4, 1.1)),
                keep=self.random.random(len(nodes)) < share,
                length_m=scale_m,
                half_width_m=scale_m * 0.25,
                fold=0.6,
                taper=1.4,
                color=color + self._between(nodes, -0.1, 0.15)[:, None],
            )
        return nodes.along(stalk_m).turned(self._between(nodes, 0, 6.3))
