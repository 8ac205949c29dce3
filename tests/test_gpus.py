"""What a user is told about a card that can't be used. The cards and drivers are fakes."""

import logging
import os

import numpy as np
import pytest
import torch

from cascade import CascadeError
from cascade.gpus import gpu_problem, has_usable_gpu
from cascade.models.batches import to_device
from cascade.models.hardware import Hardware

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def build(listing, cuda, capability=None, kernels=CUDA_13):
        if listing is not None:
            (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
            (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setenv("PATH", os.fspath(tmp_path))
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: kernels)

    has_usable_gpu.cache_clear()
    yield build
    has_usable_gpu.cache_clear()


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (
            ("NVIDIA A100, 535.104.05", "13.0"),
            "A100 has driver 535, and torch's CUDA 13.0 needs 580",
        ),
        (("NVIDIA RTX A4000, 581.15", None), "built without CUDA"),
        (("Failed to initialize NVML: Driver/library version mismatch", "13.0"), "reboot"),
        (("NVIDIA L4, 580.65.06", "13.0"), "CUDA does not start on the NVIDIA L4"),
        (("", "13.0", (7, 0)), "capability 7.0). Install a build for CUDA 12.6"),
        (("", "12.6", (12, 0), ["sm_50", "sm_90"]), "Install a build for the newest CUDA"),
    ],
)
def test_an_unusable_card_is_explained_and_the_cpu_used(machine, caplog, facts, message):
    machine(*facts)
    caplog.set_level(logging.INFO)
    assert (
        Hardware.choose(precision="fp32").device == Hardware.choose().device == torch.device("cpu")
    )
    assert caplog.text.count(message) == 1
    assert "runs on the CPU, in fp32" in caplog.text
    with pytest.raises(CascadeError, match="No device cuda") as error:
        Hardware.choose("cuda")
    assert message in str(error.value)


@pytest.mark.parametrize(
    "facts", [(None, "13.0"), (None, None), *(("", "13.0", c) for c in [(7, 5), (8, 9), (13, 0)])]
)
def test_a_working_card_or_none_is_no_problem(machine, facts):
    machine(*facts)
    assert gpu_problem() is None


def test_a_card_hidden_on_purpose_is_no_problem(machine, monkeypatch):
    machine("NVIDIA A100, 535.104.05", "13.0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert gpu_problem() is None


def test_a_copy_to_mps_is_waited_for(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "to", lambda _, device, non_blocking=False: non_blocking)
    assert to_device(np.zeros(1), torch.device("mps")) is False
