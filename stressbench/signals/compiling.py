"""The one way in which stressbench compiles a loop."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(signature: str | None = None, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile with numba, release the interpreter lock, and keep the machine code on disk where that is possible."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(signature, cache=True, nogil=True, **options)(function)
        except RuntimeError:
            # numba found no folder to write in, as in a read-only container. Each process then compiles afresh.
            return njit(signature, nogil=True, **options)(function)

    return decorate
