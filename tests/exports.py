"""Short ways to export a model, and to run the result as another program would."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import stressbench
from stressbench.deploy.formats.c_source import find_compiler
from tests.cohorts import run_on

needs_compiler = pytest.mark.skipif(not find_compiler(), reason="needs a C compiler")
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]


def quick_run(frame, models, **keys):
    return run_on(frame, models, **{"splits": ["holdout"]} | keys)


def exported(frame, model, out="model.skops", **keys):
    return stressbench.export(quick_run(frame, {"model": model}, **keys), out=out, jobs=1)


def build_example(source):
    source = Path(source)
    example = source.with_name(f"{source.stem}_example.c")
    subprocess.run([*find_compiler(), *STRICT, source, example, "-lm", "-o", "example"], check=True)
    return Path("example").resolve()


def c_labels(source, inputs):
    lines = "".join(",".join("" if np.isnan(cell) else repr(cell) for cell in row) + "\n" for row in inputs.tolist())
    done = subprocess.run([build_example(source)], input=lines, capture_output=True, encoding="utf-8", check=True)
    return done.stdout.splitlines()


def onnx_outputs(path, inputs):
    import onnxruntime

    session = onnxruntime.InferenceSession(Path(path).read_bytes())
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {"inputs": np.ascontiguousarray(inputs, dtype=float)}), strict=True))
