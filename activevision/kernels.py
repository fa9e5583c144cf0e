"""Compiled loops, and the threads that run them side by side."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import numba
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that threadpoolctl finds it)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

CORES = min(os.cpu_count() or 1, 8)

# numba's own parallel loops compile slowly and abort when two threads enter them at once.
kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)


def _give_way() -> None:
    """These threads fill every core, and must not slow the tasks that have a rate to keep."""
    if sys.platform == "linux":  # elsewhere this would apply to the whole process
        os.nice(5)


_pool = ThreadPoolExecutor(CORES, "kernel", _give_way)

_libraries = cache(ThreadpoolController)


def serial_blas() -> AbstractContextManager[object]:
    """While our threads fill the cores, those of the matrix library would only fight them."""
    return _libraries().limit(limits=1, user_api="blas")


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map `work` over the cores, in order. `work` must not call this function itself."""
    return list(_pool.map(work, items))
