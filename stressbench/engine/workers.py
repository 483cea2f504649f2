"""Spread tasks over this machine's cores, or over a cluster."""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from stressbench.engine.execute import Workers
from stressbench.engine.stopping import follow_parent
from stressbench.engine.task import Outcome, RunInputs, Task, import_libraries, run_task
from stressbench.errors import UserError, require_extra


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe whose writing end only this process holds. There is just one, so that joblib reuses its workers."""
    return Pipe(duplex=False)


@dataclass(frozen=True)
class LocalWorkers:
    jobs: int | None = None  # by default, every core

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise UserError("--jobs 0: give the number of cores to use, or -1 for all.")

    def run(self, inputs: RunInputs, tasks: Sequence[Task]) -> Iterator[dict[str, Outcome]]:
        """Yield each task's outcomes as it finishes."""
        if not tasks:
            return
        cores = effective_n_jobs(self.jobs or -1)
        workers = min(cores, len(tasks))
        models = {id(model): model for task in tasks for model in task.models.values()}.values()
        in_this_process = workers == 1 or all(model.threaded for model in models)
        if in_this_process:
            import_libraries(inputs.dataset, models)
        # Tasks of the last round may borrow the cores that it leaves idle.
        last_round = len(tasks) % cores
        threads = [1] * (len(tasks) - last_round) + [cores // max(last_round, 1)] * last_round
        pool = (
            {"backend": "threading"}
            if in_this_process
            else {"backend": "loky", "initializer": follow_parent, "initargs": (_lifeline()[0],)}
        )
        parallel = Parallel(workers, return_as="generator_unordered", **pool)
        with threadpool_limits(1), warnings.catch_warnings():
            try:
                yield from parallel(delayed(run_task)(inputs, *work) for work in zip(tasks, threads, strict=True))
            except BrokenExecutor as error:
                raise UserError(
                    "a worker process died, most often for lack of memory. Finished fits are kept: "
                    "give the same command again, perhaps with fewer --jobs."
                ) from error


def open_workers(jobs: int | None = None, scheduler: str | None = None) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return nullcontext(LocalWorkers(jobs))
    require_extra("cluster", "distributed", "--scheduler")
    from stressbench.engine.cluster import connect

    return connect(scheduler)
