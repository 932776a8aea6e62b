import itertools

import pytest
import torch

from tedasr.threads import thread_map


def test_results_come_in_order_from_an_endless_source():
    assert list(itertools.islice(thread_map(lambda n: n * n, itertools.count()), 50)) == [n * n for n in range(50)]


def test_workers_use_one_core_each_and_the_caller_keeps_its_own():
    before = torch.get_num_threads()
    assert set(thread_map(lambda _: torch.get_num_threads(), range(20))) == {1}
    assert torch.get_num_threads() == before


def test_workers_take_the_callers_autograd_mode():
    with torch.no_grad():
        assert not any(thread_map(lambda _: torch.is_grad_enabled(), range(4)))
    assert all(thread_map(lambda _: torch.is_grad_enabled(), range(4)))


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(thread_map(lambda n: 1 / n, [2, 1, 0]))
