"""Answering the requests that arrive together in one scoring pass."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


class Merger(Generic[Job, Result]):
    """Runs ``work`` on its own thread, on all the jobs that came in during the previous call.

    It never waits for more, so a lone job starts at once.
    """

    def __init__(self, work: Callable[[list[Job]], list[Result]], most: int) -> None:
        self._work, self._most = work, most
        self._thread = ThreadPoolExecutor(1, "scoring")
        self._waiting: deque[tuple[Job, asyncio.Future[Result]]] = deque()
        self._draining: asyncio.Task[None] | None = None

    async def __call__(self, jobs: Sequence[Job]) -> list[Result]:
        """Many jobs go in a part at a time, so that others get their turn in between."""
        results: list[Result] = []
        for start in range(0, len(jobs), self._most):
            futures = [self._submit(job) for job in jobs[start : start + self._most]]
            results += await asyncio.gather(*futures)
        return results

    def _submit(self, job: Job) -> asyncio.Future[Result]:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while count := min(len(self._waiting), self._most):
            await self._settle([self._waiting.popleft() for _ in range(count)])

    async def _settle(self, batch: list[tuple[Job, asyncio.Future[Result]]]) -> None:
        jobs, futures = [job for job, _ in batch], [future for _, future in batch]
        try:
            results = await asyncio.wrap_future(self._thread.submit(self._work, jobs))
        except Exception as error:
            if len(batch) > 1:  # Only the job at fault should fail.
                for each in batch:
                    await self._settle([each])
            elif not futures[0].done():
                futures[0].set_exception(error)
        else:
            for future, result in zip(futures, results, strict=True):
                if not future.done():
                    future.set_result(result)
