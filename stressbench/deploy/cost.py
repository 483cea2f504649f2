"""What a model costs to run on this machine, on one core."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from stressbench.deploy.formats import Format
from stressbench.deploy.reference_model import ReferenceModel

TIMED_ROWS = 2000
WARM_UP_ROWS = 3
BATCH_S = 0.2
BATCHES = 3


@dataclass(frozen=True)
class Cost:
    size_bytes: int
    median_s: float  # for one row
    p99_s: float
    rows_per_s: float  # in a batch


def measure_cost(converted: Format, original: ReferenceModel) -> Cost:
    """On training rows in shuffled order, since neighbouring windows would flatter the processor's caches."""
    inputs = original.inputs(np.resize(original.sample(TIMED_ROWS), TIMED_ROWS))

    def seconds_for(rows: int) -> float:
        started = perf_counter()
        converted.predict(inputs[:rows])
        return perf_counter() - started

    with threadpool_limits(1):
        converted.latencies(inputs[:WARM_UP_ROWS])
        median, p99 = np.percentile(converted.latencies(inputs), [50, 99])
        # Where a batch saves no time, all the rows would take long.
        rows = min(TIMED_ROWS, max(1, int(BATCH_S / seconds_for(100) * 100)))
        throughput = rows / np.median([seconds_for(rows) for _ in range(BATCHES)])
    return Cost(converted.size, float(median), float(p99), float(throughput))
