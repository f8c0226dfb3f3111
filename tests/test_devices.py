import logging

import pytest
import torch

from gnnteam import devices
from gnnteam.errors import DeviceError


@pytest.fixture
def machine(monkeypatch):
    def describe(has_gpu, usable=0, cuda=None):
        monkeypatch.setattr(devices, "_has_nvidia_gpu", lambda: has_gpu)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: usable > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: usable)
        monkeypatch.setattr(torch.version, "cuda", cuda)

    return describe


def test_without_a_gpu_an_index_falls_back_in_one_line(machine, caplog):
    machine(has_gpu=False)
    with caplog.at_level(logging.INFO, "gnnteam"):
        assert devices.choose_device(None) == devices.choose_device("0") == devices.CPU
    assert caplog.messages == ["No NVIDIA GPU on this machine, so training runs on the CPU."]


@pytest.mark.parametrize(
    ("facts", "gpu", "message"),
    [
        ({"usable": 2, "cuda": "13.0"}, "2", "no GPU 2: torch sees 2"),
        ({}, "0", "CPU build. To use the GPU, install a CUDA build"),
        ({"cuda": "13.0"}, "0", "Update the NVIDIA driver"),
        ({}, "-1", "takes one GPU.s index"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_an_error_with_the_remedy(machine, facts, gpu, message):
    machine(has_gpu=True, **facts)
    with pytest.raises(DeviceError, match=message):
        devices.choose_device(gpu)


def test_an_unasked_for_gpu_that_cannot_be_used_is_a_warning(machine, caplog):
    machine(has_gpu=True)
    assert devices.choose_device(None) == devices.CPU
    assert "CPU build" in caplog.text


def test_a_gpu_that_cannot_compute_is_an_error_only_if_it_was_asked_for(
    machine, monkeypatch, caplog
):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nSearch for ...")

    machine(has_gpu=True, usable=2, cuda="13.0")
    monkeypatch.setattr(torch, "ones", fail)
    assert devices.choose_devices(None) == [devices.CPU]
    assert "no kernel image is available. Free it" in caplog.text
    with pytest.raises(DeviceError, match="cannot compute on GPU 1"):
        devices.choose_devices("1")
    # Of several, each is left to its own process.
    assert [each.index for each in devices.choose_devices("1,0")] == [1, 0]


@pytest.mark.parametrize(
    ("capability", "precision"), [((7, 5), "16-mixed"), ((9, 0), "bf16-mixed")]
)
def test_a_gpu_trains_in_mixed_precision(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert devices.choose_precision(torch.device("cuda", 0)) == precision


def test_torchs_names_for_devices_are_checked_too(machine):
    machine(has_gpu=False)
    assert devices.checked_device(torch.device("cpu")) == devices.checked_device("cuda")
    with pytest.raises(DeviceError, match="cpu, cuda or cuda:INDEX; found 'mps'"):
        devices.checked_device("mps")
    machine(has_gpu=True, usable=1, cuda="13.0")
    with pytest.raises(DeviceError, match="no GPU 3"):
        devices.checked_device("cuda:3")
