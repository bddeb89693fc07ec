"""Several studies at a time, each in a worker process."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from retest.cli.attempt import Ending, Request, attempt
from retest.cli.console import REFUSED, prepare_streams

_KILLED = "The process was killed, perhaps for lack of memory. No earlier run is lost."


def side_by_side(requests: Sequence[Request], jobs: int) -> Iterator[Ending]:
    """The endings, as they come."""
    unfinished = []
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(jobs, len(requests)), spawn, initializer=_follow_parent) as pool:
        futures = {pool.submit(attempt, request): request for request in requests}
        for future in as_completed(futures):
            try:
                yield future.result()
            except BrokenProcessPool:
                unfinished.append(futures[future])
    # One killed worker takes its pool down, so each study that was left gets a pool of its own.
    for request in unfinished:
        yield from (
            side_by_side([request], 1) if len(requests) > 1 else [Ending(request.study, REFUSED, _KILLED)]
        )


def _follow_parent() -> None:
    """A worker ends without a word on Ctrl-C, and when the command is killed. A run is safe to kill."""
    prepare_streams()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(REFUSED)
