"""The processes that training runs on: this machine's cores, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2

from activevision.errors import InputError
from activevision.kernels import CORES, serial_blas

CONNECT_S = 10


@contextmanager
def open_workers(cluster: str | None, shared: Path) -> Iterator[Executor]:
    """`shared` is an existing file or folder that every worker must see."""
    if cluster is None:
        pool = ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn"), initializer=_follow_parent)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--cluster needs Dask; in the project\'s folder, run pip install ".[cluster]"'
        ) from None
    try:
        client = Client(cluster, timeout=CONNECT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {cluster} ({error}); start `dask scheduler` there"
        ) from error
    with client:
        sees = client.run(os.path.exists, shared)
        if not sees or not all(sees.values()):
            raise InputError(
                f"the cluster needs workers that all see {shared}; start them, with --work on a shared disk"
            )
        yield client.get_executor(pure=False)


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive a parent that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The workers fill the cores, and these libraries' idle threads spin.
    cv2.setNumThreads(1)
    os.environ["OMP_NUM_THREADS"] = "1"
    serial_blas()

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
