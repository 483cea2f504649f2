"""What `stressbench cost` adds to a run folder."""

from collections.abc import Mapping

import pandas as pd

from stressbench.cache import replacing
from stressbench.runs.folder import reopen
from stressbench.runs.report_files import FIGURES
from stressbench.runs.run import Run


def save_cost(run: Run, costs: pd.DataFrame, tables: Mapping[str, str], figures: Mapping[str, bytes]) -> None:
    with reopen(run) as writer:
        writer.save_csv("cost", costs)
        writer.save_tables(tables)
        for name, content in figures.items():
            with replacing(writer.folder / FIGURES / name) as scratch:
                scratch.write_bytes(content)
