"""Stop when told to. Every file is written whole or not at all, so a process may end at any moment."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

INTERRUPTED = 128 + signal.SIGINT  # the exit status that shells use
TIDYING_S = 1.0


class _Interrupt(BaseException):
    """Ctrl-C, under a name that no library catches."""


def _interrupt(number: int, frame: object) -> None:
    raise _Interrupt


def _receives_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def uncatchable_interrupts() -> Iterator[None]:
    """Raise `KeyboardInterrupt` only on leaving this block.

    scikit-learn's networks catch it and return half trained, which would be cached as a finished fit.
    """
    if not _receives_signals() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    try:
        signal.signal(signal.SIGINT, _interrupt)
        yield
    except _Interrupt as interrupt:
        raise KeyboardInterrupt from interrupt
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def exit_on_interrupt() -> Iterator[None]:
    """End this process on Ctrl-C: tidily if that is quick, and otherwise by force.

    Python runs a signal's handler only once compiled code returns, which can take hours. It writes to the
    wake-up socket at once, though, and another thread can read that.
    """
    if not _receives_signals():
        yield
        return
    heard, told = socket.socketpair()
    told.setblocking(False)
    threading.Thread(target=_force_exit, args=(heard,), daemon=True).start()
    earlier = signal.set_wakeup_fd(told.fileno())
    try:
        with uncatchable_interrupts():
            yield
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    finally:
        signal.set_wakeup_fd(earlier)
        told.close()


def _force_exit(signals: socket.socket) -> None:
    with signals:
        while numbers := signals.recv(64):
            if signal.SIGINT in numbers:
                time.sleep(TIDYING_S)
                if os.isatty(2):
                    os.write(2, b"\n")  # so that the prompt does not follow a progress bar on its line
                os._exit(INTERRUPTED)


def follow_parent(lifeline: "Connection") -> None:
    """End this worker when the pipe closes, as it does however the process at its other end dies."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    # A terminal sends Ctrl-C to the workers too, and it is for their parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
