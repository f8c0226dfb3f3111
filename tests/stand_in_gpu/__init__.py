"""A stand-in for a GPU, with which a CPU build of torch runs the CUDA code.

    python -m tests.stand_in_gpu pytest tests/test_cuda.py
    python -m tests.stand_in_gpu experiments.steps

Tensors have the device ``cuda:0`` and are computed on the CPU. torch's CUDA autocast, its loss
scaler and Lightning's CUDA accelerator run unchanged, and mixing devices is an error. It shows
nothing about real kernels, memory, NCCL or speed.
"""
