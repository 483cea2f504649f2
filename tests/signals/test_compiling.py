import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stressbench

PACKAGE = Path(stressbench.__file__).parent
SCRIPT = """
import numpy as np
import stressbench.components.delta_rule, stressbench.signals.hrv, stressbench.signals.swell_features
from stressbench.signals import sliding
print(sliding.__file__, sliding.moments(np.array([1.0, 2.0, 6.0]), np.array([0]), 3)[0, 0], sep="\\n")
"""


@pytest.fixture
def install(tmp_path):
    return shutil.copytree(PACKAGE, tmp_path / "stressbench", ignore=shutil.ignore_patterns("__pycache__"))


def check_computes(install):
    # A file in a folder's place stops root from writing too, which permissions do not.
    home = install.parent / "home"
    home.touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    environment |= {"HOME": str(home), "PYTHONPATH": str(install.parent)}
    finished = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert finished.stderr == ""
    assert finished.stdout.splitlines() == [str(install / "signals" / "sliding.py"), "3.0"]


def test_a_read_only_install_with_a_read_only_home_computes(install):
    for module in list(install.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    check_computes(install)


def test_a_writable_install_keeps_its_machine_code(install):
    check_computes(install)
    assert list(install.rglob("sliding.moments*.nbc"))


def test_one_module_alone_imports_numba():
    imports = re.compile(r"^\s*(from|import) numba", re.MULTILINE)
    assert [file.name for file in PACKAGE.rglob("*.py") if imports.search(file.read_text("utf-8"))] == ["compiling.py"]
