"""Model sizes for an amount of speech: from the demo's, through five hours, up to the published ones."""

from typing import Literal

import numpy as np

HOURS = (0.02, 0.4, 5.3, 143.0)
SIZES = {
    "monophone_gaussians": (200, 600, 1000, 1000),
    "states": (130, 400, 1400, 10_000),
    "sat_states": (130, 450, 2000, 10_000),
    "gaussians": (300, 2000, 9000, 190_000),
    "sat_gaussians": (300, 2500, 15_000, 190_000),
    "layers": (2, 3, 5, 6),
    "width": (128, 256, 512, 2048),
    "rank": (96, 128, 160, 512),
    "batch_size": (128, 256, 1024, 8192),
}
STEPS = {"width": 64, "rank": 32, "batch_size": 64}  # matrix products are fastest at multiples of these

Size = Literal[
    "monophone_gaussians", "states", "sat_states", "gaussians", "sat_gaussians", "layers", "width", "rank", "batch_size"
]


def size_for(name: Size, hours: float) -> int:
    """Between the table's columns, a size follows a power of the hours.

    >>> size_for("states", 5.3), size_for("width", 1000)
    (1400, 2048)
    """
    size, step = np.exp(np.interp(np.log(hours), np.log(HOURS), np.log(SIZES[name]))), STEPS.get(name, 1)
    return step * round(size / step)
