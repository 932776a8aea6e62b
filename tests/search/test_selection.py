import importlib.util

import pytest
import torch

from tedasr.errors import InputError
from tedasr.search import selection
from tedasr.search.cpu_engine import CpuEngine
from tedasr.search.selection import EngineName, agrees_with_cpu_engine, choose_engine, engine_name

HAS_K2 = importlib.util.find_spec("k2") is not None
CPU = torch.device("cpu")


def test_auto_takes_the_cpu_engine_without_a_gpu():
    assert isinstance(choose_engine(EngineName.auto, CPU), CpuEngine)


@pytest.mark.skipif(not HAS_K2, reason="no k2")
def test_k2_can_be_chosen_on_a_cpu():
    assert type(choose_engine(EngineName.k2, CPU)).__name__ == "K2Engine"


@pytest.mark.skipif(HAS_K2, reason="k2 is installed")
def test_without_k2_a_gpu_falls_back_and_says_how_to_get_it(caplog):
    selection.engine_name.cache_clear()
    assert engine_name(EngineName.auto, torch.device("cuda")) == EngineName.cpu
    assert "tedasr doctor" in caplog.text
    with pytest.raises(InputError, match="tedasr doctor"):
        choose_engine(EngineName.k2, CPU)


def test_an_engine_with_wrong_answers_fails_the_trial():
    class Backwards(CpuEngine):
        def decode(self, graph, utterances, options):
            return super().decode(graph, [u._replace(frames=u.frames.flip(0)) for u in utterances], options)

    assert not agrees_with_cpu_engine(Backwards(), CPU)
