"""Run tasks on a Dask cluster. Workers need stressbench installed, but no shared disk."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker
from distributed.client import ClosedClientError
from threadpoolctl import threadpool_limits

from stressbench.cache import source_digest
from stressbench.engine.task import Outcome, RunInputs, Task, run_task
from stressbench.errors import UserError

log = logging.getLogger(__name__)

CONNECT_TIMEOUT_S = 10
# Which of these a lost scheduler raises depends on the moment.
_CONNECTION_LOST = (CancelledError, ClosedClientError, OSError)


class _InputsOnWorker(WorkerPlugin):
    """The scheduler hands a plug-in to each worker once, also to those that join or restart later."""

    def __init__(self, inputs: RunInputs) -> None:
        self.inputs, self.source = inputs, source_digest(".")

    def setup(self, worker: Any) -> None:
        # Imported for its BLAS, which must be limited for as long as any of the worker's threads has a task.
        import scipy.linalg  # noqa: F401

        self._limits = threadpool_limits(1)

    def teardown(self, worker: Any) -> None:
        self._limits.restore_original_limits()


def _run_on_worker(plug_in: str, task: Task) -> dict[str, Outcome]:
    held = get_worker().plugins[plug_in]
    assert isinstance(held, _InputsOnWorker)
    if held.source != source_digest("."):
        raise UserError("a worker has another version of stressbench. Install the same one on every machine.")
    return run_task(held.inputs, task, threads=1)


class ClusterWorkers:
    """Workers for one inputs."""

    def __init__(self, client: Client, address: str) -> None:
        self.client, self.address = client, address
        self.plug_in: str | None = None

    def run(self, inputs: RunInputs, tasks: Sequence[Task]) -> Iterator[dict[str, Outcome]]:
        try:
            if not self.client.nthreads():
                log.info("Waiting for the scheduler's first worker.")
            if self.plug_in is None:
                self.plug_in = f"stressbench-{uuid.uuid4().hex}"
                self.client.register_plugin(_InputsOnWorker(inputs), name=self.plug_in)
            futures = (self.client.submit(_run_on_worker, self.plug_in, task, pure=False) for task in tasks)
            # Without the loop, Dask looks for a default client, and ours is not one.
            for future in as_completed(futures, loop=self.client.loop):
                yield future.result()
        except ImportError as error:
            raise UserError(f"a worker lacks a module ({error}). Install what is here on every machine.") from error
        except KilledWorker as error:
            raise UserError(
                "one task killed every worker that took it, most often for lack of memory. "
                "Give the workers more, and the same command resumes."
            ) from error
        except _CONNECTION_LOST as error:
            raise UserError(
                f"--scheduler {self.address}: lost the connection to the scheduler. Finished fits are kept: "
                "start the scheduler and its workers again, and give the same command."
            ) from error


@contextmanager
def connect(address: str) -> Iterator[ClusterWorkers]:
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"--scheduler {address}: cannot reach a Dask scheduler there. Start one with `dask scheduler`, "
            "and give the address that it prints, such as tcp://host:8786."
        ) from error
    workers = ClusterWorkers(client, address)

    def is_connected(record: logging.LogRecord) -> bool:
        return client.status == "running"

    # Dask logs a traceback for a failed attempt to reconnect, and our own error says all that there is to say.
    dask_log = logging.getLogger("distributed.client")
    dask_log.addFilter(is_connected)
    try:
        yield workers
    finally:
        # A scheduler that is lost now must not cost the run its results, or hide its error.
        with suppress(*_CONNECTION_LOST):
            if workers.plug_in and client.status == "running":
                client.unregister_worker_plugin(workers.plug_in)
        client.close()
        dask_log.removeFilter(is_connected)
