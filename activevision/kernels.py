"""Compiled loops, and the threads that run them side by side."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numba
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that threadpoolctl finds it)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

CORES = min(os.cpu_count() or 1, 8)

# numba's own parallel loops compile slowly and abort when two threads enter them at once.
_compiled = partial(numba.njit, nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Callable[..., Any]) -> Any:
    """Compiled on first use, and cached: beside the source, in the user's home or in a temporary folder."""
    with suppress(RuntimeError):  # numba finds no folder that it may write in
        return _compiled(cache=True)(function)
    with suppress(RuntimeError, OSError):
        numba.config.CACHE_DIR = str(_private_folder())
        return _compiled(cache=True)(function)
    return _compiled(function)


def _private_folder() -> Path:
    """The cache holds code, so nobody else may have written it."""
    user = os.getuid() if hasattr(os, "getuid") else 0  # on Windows, the temporary folder is the user's own
    folder = Path(tempfile.gettempdir()) / f"activevision-{user}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if os.name == "posix" and (status.st_uid != user or status.st_mode & 0o077):
        raise PermissionError(folder)
    return folder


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
