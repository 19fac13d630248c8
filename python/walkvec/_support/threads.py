"""Threads whose number never changes a result."""

from __future__ import annotations

import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from walkvec._support.checks import check_int

T = TypeVar("T")
R = TypeVar("R")


@functools.lru_cache(1)
def _usable_cores(_second: int) -> int:
    """Within the affinity and a container's quota. Asking takes longer than a small job does."""
    from joblib import cpu_count

    return int(cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """-1 means every core that this process may use, -2 all but one, and None one."""
    n_jobs = 1 if n_jobs is None else check_int("n_jobs", n_jobs, -1024, 1024)
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one thread or -1 for all cores")
    if n_jobs > 0:
        return n_jobs
    return max(1, _usable_cores(int(time.monotonic())) + 1 + n_jobs)


@functools.cache
def _blas(_with_scipy: bool) -> Any:
    """The search takes milliseconds, so it is repeated only once scipy has loaded its own BLAS."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _limit_blas() -> Any:
    return _blas("scipy.linalg" in sys.modules).limit(limits=1)


class _ProcessBlasLimit:
    """Holds a process-wide limit from the first of several overlapping calls to the last.

    threadpoolctl lets only the thread that set a limit lift it, so a thread of its own does both.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.RLock(), 0

    @staticmethod
    def _hold(held: threading.Event, released: threading.Event) -> None:
        try:
            with _limit_blas():
                held.set()
                released.wait()
        finally:
            held.set()

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                held, self._released = threading.Event(), threading.Event()
                self._thread = threading.Thread(
                    target=self._hold, args=(held, self._released), daemon=True
                )
                self._thread.start()
                held.wait()
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._released.set()
                self._thread.join()


_process_limit = _ProcessBlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _ProcessBlasLimit.__init__(_process_limit))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Holds BLAS to one thread, since its threads would change the rounding of its sums.

    Some libraries limit the whole process and others only the calling thread, so this does both.
    """
    with _process_limit, _limit_blas():
        yield


class Map(Protocol):
    def __call__(self, work: Callable[[T], R], tasks: Sequence[T], /) -> list[R]: ...


def serial_map(work: Callable[[T], R], tasks: Sequence[T], /) -> list[R]:
    return [work(task) for task in tasks]


@contextmanager
def thread_map(threads: int) -> Iterator[Map]:
    """A `map` for short numpy tasks, in which the calling thread takes a share."""
    if threads == 1:
        with serial_blas():
            yield serial_map
        return
    from concurrent.futures import ThreadPoolExecutor

    def run(work: Callable[[T], R], tasks: Sequence[T], /) -> list[R]:
        results: list[Any] = [None] * len(tasks)
        queue = list(range(len(tasks)))[::-1]

        def drain() -> None:
            try:
                while True:
                    try:
                        index = queue.pop()
                    except IndexError:
                        return
                    results[index] = work(tasks[index])
            finally:
                queue.clear()  # after an error or Ctrl-C, the others stop too

        helpers = [pool.submit(drain) for _ in range(min(threads, len(tasks)) - 1)]
        drain()
        for helper in helpers:
            helper.result()
        return results

    pool = ThreadPoolExecutor(threads - 1, initializer=_limit_blas)
    try:
        with serial_blas():
            yield run
        pool.shutdown()
    finally:  # Ctrl-C does not wait for the helpers' last tasks
        pool.shutdown(wait=False)


def slices(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
