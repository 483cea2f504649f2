import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from stressbench.cli import main, terminal
from tests.cohorts import make_cohort

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, tmp_path_factory, monkeypatch, request):
    """Every test starts in an empty folder, with an empty cache. Only real data's features are computed once."""
    monkeypatch.chdir(tmp_path)
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("STRESSBENCH_CACHE", str(cache))
    if "real_data" in request.fixturenames:
        kept = tmp_path_factory.getbasetemp() / "real_features"
        kept.mkdir(exist_ok=True)
        (cache / "features").symlink_to(kept)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets."""
    folder = os.environ.get("STRESSBENCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the real data sets: set STRESSBENCH_DATA to their folder")
    return Path(folder)


@pytest.fixture
def cohort():
    return make_cohort()


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process, on an 80-column terminal."""
    for console in (terminal.out, terminal.err):
        monkeypatch.setattr(console, "width", 80)

    def invoke(*arguments):
        with pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        return Finished(exit_.value.code or 0, *capsys.readouterr())

    return invoke
