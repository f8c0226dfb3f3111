"""Load test of ``gnnteam serve``: latency for one client, and throughput for many.

python -m experiments.serving RUN

It starts its own server on loopback, and asks for the skills of the run's test teams, each on a
connection that is kept open. Clients and server share the machine.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np

from gnnteam.cli.output import print_rows
from gnnteam.runs.run import open_run

WARM_UP_SECONDS = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=10, help="for each row")
    arguments = parser.parse_args()
    run = open_run(arguments.run)
    tasks = run.test_teams.to_table()["skills"].to_pylist()
    tasks = [tasks[row] for row in np.random.default_rng(0).permutation(len(tasks))]
    with serving(arguments.run) as (port, _):
        print_rows(asyncio.run(measure(port, tasks, arguments.clients, arguments.seconds)))


@contextmanager
def serving(run: str | Path) -> Iterator[tuple[int, int]]:
    """The port and the process id of a server."""
    command = [sys.executable, "-m", "gnnteam", "serve", run, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            first = server.stderr.readline()
            yield int((re.search(r":(\d+) ", first) or sys.exit(first))[1]), server.pid
        finally:
            server.terminate()


async def measure(port: int, tasks: list[list[str]], clients: int, seconds: float) -> list[dict]:
    ranking = cycle([message("/recommend", {"skills": skills, "k": 10}) for skills in tasks])
    forming = cycle([message("/form", {"skills": skills}) for skills in tasks])
    everything = sorted({skill for skills in tasks[:8] for skill in skills})
    hard = message(
        "/form", {"skills": everything, "objectives": {"fit": 1, "diameter": 1}, "seconds": seconds}
    )
    for messages in ranking, forming:
        await load(port, messages, 1, WARM_UP_SECONDS)
    rows = {
        "/recommend, 1 client": await load(port, ranking, 1, seconds),
        f"/recommend, {clients} clients": await load(port, ranking, clients, seconds),
        "/form, 1 client": await load(port, forming, 1, seconds),
    }
    slow = asyncio.create_task(load(port, cycle([hard]), 1, seconds))
    rows["/recommend, 1 client, during a long solve"] = await load(port, ranking, 1, seconds)
    await slow
    return [{"load": name, **row} for name, row in rows.items()]


def message(path: str, body: object) -> bytes:
    content = json.dumps(body)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n{content}".encode()


async def load(port: int, messages: Iterator[bytes], clients: int, seconds: float) -> dict:
    """Each client sends its next request as soon as it has an answer."""
    start, times, failures = time.perf_counter(), [], 0

    async def client() -> None:
        # A bare socket, since an HTTP library would use more CPU than the server does.
        nonlocal failures
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (sent := time.perf_counter()) < start + seconds:
            writer.write(next(messages))
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            times.append(time.perf_counter() - sent)
            failures += not head.startswith(b"HTTP/1.1 200")
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    median, slow = 1000 * np.percentile(times, [50, 99])
    rate = len(times) / (time.perf_counter() - start)
    return {"median ms": median, "99% ms": slow, "requests/s": rate, "failures": failures}


if __name__ == "__main__":
    main()
