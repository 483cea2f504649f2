"""Commands in processes of their own, and fits that last until they are stopped."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.cohorts import make_cohort

PATIENCE_S = 60
STRESSBENCH = [sys.executable, "-m", "stressbench"]

# The search ends at once and leaves fits in the cache. While the file `endless` exists, later fits never end.
STUDY = """\
dataset: {path: t.csv, target: label, subject: subject, time: time}
models:
  quick: {type: knn, search: {n_neighbors: [1, 5]}}
  long: %s
splits: {people: {type: kfold, folds: 2}}
"""
PLUG_IN = """\
import os
from pathlib import Path

from stressbench.components.models import models
from stressbench.components.models.mlp import MultiLayerPerceptron
from stressbench.components.models.svm import SupportVectorMachine


def if_endless(**arguments):
    if not Path("endless").exists():
        return {}
    Path(f"{os.getpid()}.fitting").touch()
    return arguments


@models.register("long_svm")
class LongSvm(SupportVectorMachine):
    "A support vector machine that cannot converge."

    def build(self, work):
        return super().build(work).set_params(**if_endless(kernel="linear", C=1e15, tol=1e-15))


@models.register("long_mlp")
class LongMlp(MultiLayerPerceptron):
    "A network that never stops early."

    def build(self, work):
        return super().build(work).set_params(**if_endless(max_iter=10**9, n_iter_no_change=10**9))
"""


def write_study(model="long_svm"):
    """`python -m` finds the plug-in in the current folder."""
    make_cohort(effect=0.5).to_csv("t.csv", index=False)
    Path("study.yaml").write_text(STUDY % model)
    Path("long_fits.py").write_text(PLUG_IN)
    installed = Path("long_fits-1.dist-info")
    installed.mkdir()
    (installed / "METADATA").write_text("Name: long_fits\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[stressbench.components]\nlong_fits = long_fits\n")


def _heed_ctrl_c():
    # Tests that a shell runs in the background would pass on its order to ignore it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def started(*command):
    """A process that leads a group, as under a shell. Its output is read only once all its children have ended."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, preexec_fn=_heed_ctrl_c, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def output_of(process):
    return process.communicate(timeout=PATIENCE_S)[0]


def succeed(*arguments):
    with started(*STRESSBENCH, *arguments) as process:
        output = output_of(process)
    assert process.returncode == 0, output


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert process.poll() is None, output_of(process)
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for_endless_fits(process, count=1):
    wait_until(lambda: len(list(Path().glob("*.fitting"))) >= count, process)
    time.sleep(0.5)  # from the marker into the compiled solver
