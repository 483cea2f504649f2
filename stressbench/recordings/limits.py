"""Bounds on a recording, set far above what devices produce."""

from stressbench.errors import UserError

MOST_UNPACKED_BYTES = 10**9  # an E4's whole memory, 60 hours, is about 170 MB of text
LONGEST_DAYS = 14
MOST_WINDOWS = 1_000_000


def check_duration(seconds: float, name: object) -> float:
    if seconds > LONGEST_DAYS * 86_400:
        raise UserError(
            f"{name} spans {seconds / 86_400:,.0f} days, and the limit is {LONGEST_DAYS}. "
            "Look for a wrong time or unit, or split it into visits."
        )
    return seconds
