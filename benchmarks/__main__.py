"""Time stressbench beside its peers: `python -m benchmarks [NAME...]`. Each `bench_NAME.py` yields ratios."""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.measure import HEADER


def main(wanted: list[str]) -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    names = [module.name.removeprefix("bench_") for module in modules if module.name.startswith("bench_")]
    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STRESSBENCH_CACHE"] = f"{scratch}/cache"
        for name in wanted or names:
            for ratio in import_module(f"benchmarks.bench_{name}").ratios(Path(scratch)):
                print(ratio, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
