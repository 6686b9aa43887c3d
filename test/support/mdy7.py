"""Hand-built stages of the method mdy7."""

import numpy as np
from support.tiny_models import FLOAT, OUR_INPUT, constant_model, node, our_metadata, save_model


def green_segmenter(path):
    """Each pixel's probability is its green level."""
    nodes = [
        node("Cast", ["image"], ["floats"], to=FLOAT),
        node("Gather", ["floats", "green_index"], ["green"], axis=3),
        node("Div", ["green", "white"], ["out"]),
    ]
    constants = {"green_index": np.array(1), "white": np.array(255, np.float32)}
    metadata = our_metadata(layout="mask", classes=["shoot"], stride=16)
    return save_model(path, nodes, constants, OUR_INPUT, metadata)


def fixed_zones(path, *zones):
    """Each zone is x0, y0, x1, y1 and a score."""
    metadata = our_metadata(layout="zones", classes=["picking_zone"])
    return constant_model(path, [[*zone, 0, 0, 0, 0, 0, 1] for zone in zones], metadata=metadata)
