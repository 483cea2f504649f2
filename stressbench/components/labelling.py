"""Components that a config lists under labels."""

from collections import Counter
from typing import Any

from stressbench.settings import reject


def label_by_name(written: Any) -> Any:
    """Where components come without labels, their names serve."""
    if isinstance(written, dict) and not isinstance(written.get("type"), str):
        return written
    components = written if isinstance(written, list) else [written]
    labels = [str(item.get("type") if isinstance(item, dict) else item) for item in components]
    for label, count in Counter(labels).items():
        if count > 1:
            reject(f"{label!r} is listed twice. Give each a label of its own, as in `first: {label}`.")
    return dict(zip(labels, components, strict=True))
