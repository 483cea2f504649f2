"""Compute each step of a fold once, and keep a true account of who needed it."""

import threading
import uuid
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from stressbench.components.models import Stage

T = TypeVar("T")

_NOT_COMPUTED = object()


class StepTime(NamedTuple):
    """The time of one step, without that of the steps it needed. Equal `step`s are the same work."""

    step: str
    phase: Stage
    seconds: float


@dataclass(eq=False)
class Step:
    phase: Stage
    transient: bool = False
    value: Any = _NOT_COMPUTED
    seconds: float = 0.0
    needs: set["Step"] = field(default_factory=set)
    name: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    lock: threading.Lock = field(default_factory=threading.Lock)

    def compute(self, compute: Callable[[], T]) -> T:
        self.seconds = 0.0
        token, started = _running.set(self), perf_counter()
        try:
            return compute()
        finally:
            self.seconds += perf_counter() - started
            _running.reset(token)

    def with_needs(self) -> set["Step"]:
        found, waiting = {self}, [self]
        while waiting:
            new = waiting.pop().needs - found
            found |= new
            waiting.extend(new)
        return found

    def costs(self) -> frozenset[StepTime]:
        return frozenset(StepTime(step.name, step.phase, step.seconds) for step in self.with_needs())

    def release(self) -> None:
        """Free the transient values that this step needed, so that a grid never holds all its models."""
        for step in self.with_needs():
            if step.transient:
                with step.lock:
                    step.value = _NOT_COMPUTED


_running: ContextVar[Step | None] = ContextVar("running step", default=None)


class StepCache:
    """The steps of one task. Threads may share it: the second to ask for a step waits for the first."""

    def __init__(self) -> None:
        self._steps: dict[Hashable, Step] = {}

    def get(self, key: Hashable, compute: Callable[[], T], phase: Stage, transient: bool = False) -> T:
        step = self._steps.setdefault(key, Step(phase, transient))
        asker, started = _running.get(), perf_counter()
        try:
            with step.lock:
                if step.value is _NOT_COMPUTED:
                    step.value = step.compute(compute)
                return step.value
        finally:
            if asker:
                asker.needs.add(step)
                asker.seconds -= perf_counter() - started
