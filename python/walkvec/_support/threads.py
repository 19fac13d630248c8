"""Threads whose number never changes a result."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TypeVar

from walkvec._support.checks import whole

T = TypeVar("T")
R = TypeVar("R")


def thread_count(n_jobs: int | None) -> int:
    """-1 means every core that this process may use, -2 all but one, and None one."""
    n_jobs = 1 if n_jobs is None else whole("n_jobs", n_jobs, -1024, 1024)
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one thread or -1 for all cores")
    if n_jobs > 0:
        return n_jobs
    usable = getattr(os, "sched_getaffinity", None)
    cores = len(usable(0)) if usable else os.cpu_count() or 1
    return max(1, cores + 1 + n_jobs)


class _SerialBlas:
    """Holds BLAS to one thread while any call needs that.

    BLAS splits its sums by its thread count, so its threads would change the rounding.
    The limit is process-wide, hence the count of its users.
    """

    def __init__(self) -> None:
        self._users = 0
        self._limit = ExitStack()
        self._renew_lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    @functools.cached_property
    def _controller(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    def rescan(self) -> None:
        """Finds BLAS libraries loaded since the first use, such as scipy's own."""
        self.__dict__.pop("_controller", None)

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.close()


serial_blas = _SerialBlas()


class Map(Protocol):
    def __call__(self, work: Callable[[T], R], tasks: Sequence[T], /) -> list[R]: ...


def serial_map(work: Callable[[T], R], tasks: Sequence[T], /) -> list[R]:
    return [work(task) for task in tasks]


@contextmanager
def thread_map(threads: int) -> Iterator[Map]:
    """A `map` for short numpy tasks, in which the calling thread takes a share."""
    if threads == 1:
        with serial_blas:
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

    with serial_blas, ThreadPoolExecutor(threads - 1) as pool:
        yield run


def slices(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
