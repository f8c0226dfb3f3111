"""Inner loops that are compiled only once that pays."""

import time
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

LARGEST_INTERPRETED_ARRAY = 20_000
INTERPRETED_SECONDS = 0.25

_unregistered_helpers: list[Callable[..., Any]] = []


def helper(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let kernels call a plain function."""
    _unregistered_helpers.append(function)
    return function


class Kernel(Generic[Arguments, Result]):
    """A function in numba's subset of Python, interpreted until its work outweighs compiling.

    Compiling takes seconds once and loading the cached code a third of a second in every
    process, which is more than a small request needs altogether. Both forms give the same result.

    Args:
        patience: the seconds for which it is interpreted.
        allocates: false if neither it nor its helpers make an array. Numba then counts no
            references, which is several times faster where calls pass many arrays.
    """

    def __init__(
        self,
        function: Callable[Arguments, Result],
        patience: float = INTERPRETED_SECONDS,
        allocates: bool = True,
    ) -> None:
        self._function = function
        self._patience, self._allocates = patience, allocates
        self._compiled: Any = None
        self._interpreted_seconds = 0.0

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if self._compiled is None and not self._is_light(args):
            self.compile()
        if self._compiled is not None:
            return self._compiled(*args, **kwargs)
        start = time.process_time()
        result = self._function(*args, **kwargs)
        self._interpreted_seconds += time.process_time() - start
        return result

    def compile(self) -> None:
        """Stop interpreting, for a caller that knows of much work ahead."""
        import numba
        from numba.extending import register_jitable

        while _unregistered_helpers:
            register_jitable(forceinline=True)(_unregistered_helpers.pop())
        if self._compiled is None:
            options: dict[str, Any] = {"cache": True, "_nrt": self._allocates}
            self._compiled = numba.njit(**options)(self._function)

    def _is_light(self, args: tuple[Any, ...]) -> bool:
        largest = max(arg.size for arg in args if isinstance(arg, np.ndarray))
        return largest <= LARGEST_INTERPRETED_ARRAY and self._interpreted_seconds < self._patience
