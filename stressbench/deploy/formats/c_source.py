"""C99 that stands alone: the model, its header and an example program."""

import ctypes
import os
import re
import shlex
import shutil
import subprocess
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from stressbench.arrays import Matrix, Vector
from stressbench.components.models import Classifier, Prediction
from stressbench.deploy.card import Card
from stressbench.deploy.formats.format import Format, formats
from stressbench.deploy.transforms import Steps
from stressbench.errors import UserError

FLAGS = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-O2")
#: Each file's template, and what its name adds to the stem.
FILES = {"model.c": ".c", "model.h": ".h", "example.c": "_example.c"}


@formats.register("c")
class C(Format):
    """C99 that needs no library and no heap."""

    position = 30
    checked_by = "Compiled and run"
    runtime = "C"

    def __init__(self, card: Card, stem: str, sources: dict[str, str]) -> None:
        self._card, self._stem, self._sources = card, stem, sources

    @classmethod
    def holds(cls, sklearn_type: type) -> bool:
        from stressbench.deploy.formats.c_tables import BUILDERS

        return sklearn_type in BUILDERS

    @classmethod
    def paths(cls, out: Path) -> list[Path]:
        """`out` is a folder, or the name of the C file, which then names the functions too."""
        first = out if out.suffix in (".c", ".h") else out / "model"
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", first.stem):
            raise UserError(f"{out.name} also names the C functions. Use a letter, then letters, digits, - or _.")
        return [first.with_name(first.stem + ending) for ending in (*FILES.values(), ".card.json")]

    @classmethod
    def of(cls, card: Card, classifier: Classifier, stem: str) -> Self:
        import jinja2

        from stressbench.deploy.formats.c_tables import parts_of

        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        templates.filters |= {"text": _text, "double": _double, "single": _single, "doubles": _doubles}
        prefix = stem.replace("-", "_")
        templates.globals |= {"stem": stem, "name": prefix, "NAME": prefix.upper(), "card": card}
        model = {"steps": Steps.of(card), "parts": parts_of(classifier)}
        return cls(card, stem, {file: templates.get_template(file).render(model) for file in [*FILES, "harness.c"]})

    def contents(self, card: Card) -> list[bytes]:
        return [*(self._sources[file].encode() for file in FILES), card.to_json().encode()]

    @property
    def runs_here(self) -> bool:
        return bool(find_compiler())

    @property
    def size(self) -> int:
        """Of the object file, which is a little more than the code and tables take in flash."""
        return self._compiled[1]

    def predict(self, inputs: Matrix) -> Prediction:
        labels, shares = np.empty(len(inputs)), np.empty((len(inputs), len(self._card.classes)))
        self._call("label_rows", inputs, labels, shares)
        return Prediction(
            labels.astype(np.intp) if self._card.classes else labels, shares if self._card.gives_probabilities else None
        )

    def label_one(self, row: Matrix) -> float:
        return self.predict(row).labels[0]

    def latencies(self, inputs: Matrix) -> Vector:
        """Timed in C, since a call from Python would take longer than the model."""
        seconds = np.empty(len(inputs))
        self._call("time_rows", inputs, seconds)
        return seconds

    def _call(self, function: str, inputs: Matrix, *outputs: np.ndarray) -> None:
        arrays = [np.ascontiguousarray(inputs, dtype=float), *outputs]
        getattr(self._compiled[0], function)(ctypes.c_size_t(len(inputs)), *(array.ctypes for array in arrays))

    @cached_property
    def _compiled(self) -> tuple[Any, int]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            folder, stem = Path(scratch), self._stem
            for file, ending in (FILES | {"harness.c": "_harness.c"}).items():
                (folder / f"{stem}{ending}").write_text(self._sources[file], encoding="ascii")
            _compile(folder, "-fPIC", "-c", f"{stem}.c", f"{stem}_example.c", f"{stem}_harness.c")
            _compile(folder, "-shared", f"{stem}.o", f"{stem}_harness.o", "-lm", "-o", "model.so")
            return ctypes.CDLL(str(folder / "model.so")), (folder / f"{stem}.o").stat().st_size


def find_compiler() -> list[str]:
    commands = [shlex.split(os.environ["CC"])] if os.environ.get("CC", "").strip() else [["cc"], ["gcc"], ["clang"]]
    return next((command for command in commands if shutil.which(command[0])), [])


def _compile(folder: Path, *arguments: str) -> None:
    command = [*find_compiler(), *FLAGS, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise UserError(f"`{shlex.join(command)}` failed: {done.stderr[:500]}\nSet CC to a compiler for this machine.")


def _text(value: object) -> str:
    """A string literal. Quotes, backslashes, trigraphs and all but ASCII are written as the octal of their UTF-8."""
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda found: b"\\%03o" % found[0][0], str(value).encode())
    return f'"{escaped.decode()}"'


def _double(value: float) -> str:
    return {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}.get(written := repr(float(value)), written)


def _single(value: np.float32) -> str:
    return f"{value!s}f" if np.isfinite(value) else _double(float(value))


def _doubles(values: Vector) -> str:
    return "{" + ", ".join(map(_double, values)) + "}"
