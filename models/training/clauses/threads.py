"""Training several small models at once. On a CPU, a core for each is faster than all the cores for each in turn."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from functools import partial
from threading import Event

import torch

from covertrace.models.training.encoder.loop import OnStep

_STEPS = 1000  # Each job's progress is counted in so many parts.


def side_by_side(jobs: Sequence[Callable[[OnStep], None]], on_step: OnStep) -> None:
    """Run the jobs, each given a function to report its steps to. An error or Ctrl-C stops all at their next step."""
    cores, stopped, done = torch.get_num_threads(), Event(), [0] * len(jobs)
    workers = 1 if torch.cuda.is_available() else max(1, min(cores, len(jobs)))

    def report(number: int, step: int, steps: int, loss: float) -> None:
        if stopped.is_set():
            raise CancelledError
        if done[number] < (parts := _STEPS * step // steps):
            done[number] = parts
            on_step(sum(done), _STEPS * len(jobs), loss)

    with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(cores // workers,)) as pool:
        try:
            for finished in as_completed(pool.submit(job, partial(report, at)) for at, job in enumerate(jobs)):
                finished.result()
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(cores)
