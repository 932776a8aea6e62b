import torch

from benchmarks import gpu, workloads

SMALL = workloads.Sizes(states=20, mixture=3, layers=2, width=32, batch=64)


def test_it_runs_every_stage_and_notices_a_wrong_result(device, monkeypatch, capsys):
    monkeypatch.setattr(gpu, "FRAMES_AN_HOUR", 10_000)
    assert gpu.compare_stages(device, SMALL, share=0.02)
    assert [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()] == list(workloads.WORKLOADS)
    results = iter(range(1, 100))
    monkeypatch.setattr(gpu, "timed", lambda *arguments: workloads.Timed(1.0, torch.tensor(float(next(results)))))
    assert not gpu.compare_stages(device, SMALL)
