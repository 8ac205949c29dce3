import logging

import pytest
import torch

from cascade.models import threads
from cascade.models.threads import ThreadCount, Usage


@pytest.fixture
def machine(monkeypatch):
    """Four cores. Calling it lets ten seconds pass, with that many cores used by others."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    state = {"usage": Usage(4, -1e6, 0, 0), "threads": 4}
    monkeypatch.setattr(Usage, "now", lambda: state["usage"])
    monkeypatch.setattr(threads, "all_cores", lambda: 4)
    monkeypatch.setattr(threads, "_count", ThreadCount(state["usage"]))
    monkeypatch.setattr(torch, "get_num_threads", lambda: state["threads"])
    monkeypatch.setattr(torch, "set_num_threads", lambda count: state.update(threads=count))

    def after(others):
        _, clock, by_all, by_us = state["usage"]
        own = 10 * min(state["threads"], 4 - others)
        state["usage"] = Usage(4, clock + 10, by_all + 10 * others + own, by_us + own)
        threads.share_cores()
        return state["threads"]

    return after


def test_threads_follow_the_free_cores_and_say_so_once(machine, caplog):
    with caplog.at_level(logging.INFO):
        assert [machine(others) for others in (0.1, 2, 3.9, 1, 0)] == [4, 2, 1, 3, 4]
    assert caplog.text.count("Other programs") == 1


def test_the_callers_own_count_is_a_ceiling(machine):
    torch.set_num_threads(2)
    assert [machine(0), machine(3), machine(0)] == [2, 1, 2]


def test_a_containers_quota_is_a_ceiling(machine, monkeypatch):
    monkeypatch.setattr(threads, "all_cores", lambda: 2)
    assert machine(0) == 2


def test_a_count_in_the_environment_stands(machine, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert machine(3) == 4


def test_this_machines_load_can_be_read():
    first = Usage.now()
    sum(range(10**6))
    assert Usage.now().by_us > first.by_us
    assert 1 <= first.cores <= 4096
