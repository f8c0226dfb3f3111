"""The time and memory of a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import click


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    cpu_seconds: float
    peak_gib: float


def measure_process(words, **options):
    """Run a command, which has to succeed. ``options`` are those of ``Popen``."""
    command = list(map(str, words))
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        output.seek(0)
        errors.seek(0)
        if status:
            raise click.ClickException(f"{' '.join(command)} failed:\n{errors.read()}")
        peak = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
        return Measured(output.read(), seconds, usage.ru_utime + usage.ru_stime, peak)
