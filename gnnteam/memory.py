"""Giving memory back between the stages of a large job."""

import ctypes
import gc
import platform

import pyarrow as pa

# It takes a third of a second, which only a large graph repays.
RELEASE_FROM_TEAMS = 100_000


def release_memory(num_teams: int) -> None:
    """Free what reference cycles hold, and what Arrow's and C's allocators keep for themselves.

    Neither lends to the other, nor to a large array, so on millions of teams they keep gigabytes.
    """
    if num_teams < RELEASE_FROM_TEAMS:
        return
    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
