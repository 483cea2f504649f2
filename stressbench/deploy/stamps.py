"""Mark a text file as ours, in a way that shows whether anyone has edited it since."""

import re

from stressbench.cache import digest

_STAMP = re.compile(rb"Exported by stressbench, checksum ([0-9a-f]{16})")


def stamped(text: str, comment: str) -> bytes:
    """`comment` is the language's form of one, with `{}` for its words."""
    body = text.encode()
    return comment.format(f"Exported by stressbench, checksum {digest(body)[:16]}").encode() + b"\n" + body


def is_as_exported(content: bytes) -> bool:
    first, _, body = content.replace(b"\r\n", b"\n").partition(b"\n")
    stamp = _STAMP.search(first)
    return stamp is not None and stamp[1].decode() == digest(body)[:16]
