"""Solving in other processes, which cannot hold up the server and can be stopped on time."""

import asyncio
import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import LifoQueue
from typing import Protocol, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from gnnteam.errors import GnnteamError
from gnnteam.formation import NotFoundError, Pool
from gnnteam.server import limits

CLIENT_LEFT = 499

Result = TypeVar("Result", covariant=True)


class Job(Protocol[Result]):
    """A search that can be pickled, and that needs no model."""

    def solve(self, pool: Pool) -> Result: ...


class BusyError(GnnteamError):
    """Too many requests are waiting already."""


async def solve_for(request: Request, pool: Pool, job: Job[Result]) -> Result:
    """Solve for a client. If it leaves first, a job that has not begun gives up its place."""
    solving = asyncio.create_task(request.app.state.solvers.solve(pool, job))
    # The body has been read, so the next message says that the client has left.
    leaving = asyncio.ensure_future(request.receive())
    await asyncio.wait([solving, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    if solving.cancel():
        raise HTTPException(CLIENT_LEFT, "the client has left")
    return solving.result()


class Solvers:
    """A few worker processes, each started when it is first needed."""

    def __init__(self) -> None:
        self._workers = [Worker() for _ in range(limits.SOLVERS)]
        self._idle: LifoQueue[Worker] = LifoQueue()  # The last one used is the warmest.
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(limits.SOLVERS, "solving")
        self._open = 0

    async def solve(self, pool: Pool, job: Job[Result]) -> Result:
        """Solve in the next free worker. Raises ``BusyError`` if too many are waiting."""
        if self._open >= limits.SOLVERS + limits.SOLVES_WAITING:
            raise BusyError("too many teams are being composed; try again in a few seconds")
        self._open += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(self._solve, pool, job))
        finally:
            self._open -= 1

    def close(self) -> None:
        """Drop the waiting searches, and end the workers."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()

    def _solve(self, pool: Pool, job: Job[Result]) -> Result:
        worker = self._idle.get()
        try:
            return worker.solve(pool, job)
        finally:
            self._idle.put(worker)


class Worker:
    """A process that keeps the last pool it was sent. It loads no model, and no torch."""

    def __init__(self) -> None:
        self._process: BaseProcess | None = None
        self._pool: Pool | None = None

    def solve(self, pool: Pool, job: Job[Result]) -> Result:
        """Solve in the process, which is killed if it takes more than ``SOLVE_SECONDS``."""
        try:
            if self._process is None or not self._process.is_alive():
                self._start()
            self._pipe.send((None if pool is self._pool else pool, job))
            self._pool = pool
            if not self._pipe.poll(limits.SOLVE_SECONDS):
                raise NotFoundError(
                    f"the search was stopped after {limits.SOLVE_SECONDS} seconds; ask for fewer "
                    "skills or rules, or use `gnnteam form`, which has no such limit"
                )
            outcome = self._pipe.recv()
        except Exception:
            self.stop()
            raise
        if isinstance(outcome, GnnteamError):
            raise outcome
        return outcome

    def stop(self) -> None:
        """Kill the process, if it runs."""
        if process := self._process:
            self._process = None
            process.kill()
            process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.
        self._pipe, far_end = context.Pipe()
        process = context.Process(target=_work, args=(far_end,), daemon=True)
        process.start()
        far_end.close()
        self._process, self._pool = process, None


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server decides when this ends.
    if hasattr(os, "nice"):
        os.nice(5)  # Where cores are short, rankings come first.
    pool = None
    with suppress(EOFError, ConnectionError):
        while True:
            newer, job = pipe.recv()
            pool = pool if newer is None else newer
            try:
                pipe.send(job.solve(pool))
            except GnnteamError as error:
                pipe.send(error)
