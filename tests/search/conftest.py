import pytest

from tedasr.search.cpu_engine import CpuEngine


@pytest.fixture(params=["cpu_engine", "k2_engine"])
def engine(request, device):
    if request.param == "cpu_engine":
        return CpuEngine()
    k2 = pytest.importorskip("k2")
    if device.type == "cuda" and not k2.with_cuda:
        pytest.skip("this k2 has no CUDA")
    from tedasr.search.k2_engine import K2Engine

    return K2Engine()
