"""The fastest number format that a device has for networks."""

from functools import cache

import torch
from llvmlite.binding import get_host_cpu_features


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if _cpu_gains_by_bfloat16() else torch.float32


@cache
def _cpu_gains_by_bfloat16() -> bool:
    """Intel's vector instructions for it run at half the rate of single precision's. Only AMD has SSE4a."""
    if torch.cpu._is_amx_tile_supported():
        return True
    return torch.cpu._is_avx512_bf16_supported() and get_host_cpu_features()["sse4a"]
