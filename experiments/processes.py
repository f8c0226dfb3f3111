"""The time and memory of a whole process."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass

import click

# A child's peak memory starts from its parent's, so a small process in between starts the command.
RELAY = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = [time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss]
os.write(int(sys.argv[1]), str(figures).encode())
sys.exit(status != 0)
"""
MAXRSS_PER_GIB = 2**30 if sys.platform == "darwin" else 2**20


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    cpu_seconds: float
    peak_gib: float


def measure_process(words, **options):
    """Run a command, which has to succeed. ``options`` are those of ``Popen``."""
    command = list(map(str, words))
    with tempfile.TemporaryFile("w+") as figures:
        relay = [sys.executable, "-S", "-c", RELAY, str(figures.fileno()), *command]
        done = subprocess.run(
            relay, capture_output=True, text=True, pass_fds=[figures.fileno()], **options
        )
        if done.returncode:
            raise click.ClickException(f"{' '.join(command)} failed:\n{done.stderr}")
        figures.seek(0)
        seconds, cpu_seconds, peak = json.load(figures)
    return Measured(done.stdout, seconds, cpu_seconds, peak / MAXRSS_PER_GIB)
