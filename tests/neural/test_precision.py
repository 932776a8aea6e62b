import pytest
import torch

from tedasr.neural import precision


@pytest.mark.parametrize(
    ("amx", "vectors", "amd", "expected"),
    [
        (True, True, False, torch.bfloat16),
        (False, True, True, torch.bfloat16),
        (False, True, False, torch.float32),
        (False, False, True, torch.float32),
    ],
)
def test_a_cpu_gets_bfloat16_only_where_that_is_faster(amx, vectors, amd, expected, monkeypatch):
    monkeypatch.setattr(precision, "get_host_cpu_features", lambda: {"sse4a": amd})
    monkeypatch.setattr(precision, "_cpu_gains_by_bfloat16", precision._cpu_gains_by_bfloat16.__wrapped__)
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: amx)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: vectors)
    assert precision.fastest_dtype(torch.device("cpu")) == expected
