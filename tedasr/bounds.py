"""Compiled loops do not check their indices, so those that come from a file are checked when it is opened."""

import numpy as np


def require_indices(name: str, values: np.ndarray, end: int, first: int = 0) -> None:
    if values.dtype.kind != "i" or (values.size and not first <= values.min() <= values.max() < end):
        raise ValueError(f"its {name} are out of range")


def require_offsets(name: str, offsets: np.ndarray, parts: int, total: int) -> None:
    require_indices(name, offsets, total + 1)
    if offsets.shape != (parts + 1,) or offsets[-1] != total or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"its {name} are out of order")
