"""Write a run folder, without ever losing what was there."""

import json
import logging
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from stressbench.cache import cache_folder, digest, replacing
from stressbench.config.document import to_yaml
from stressbench.config.experiment import Experiment
from stressbench.datasets.dataset import Dataset
from stressbench.datasets.sources.table import SAVED_FRAME
from stressbench.engine.manifest import Manifest, now
from stressbench.engine.results import Results
from stressbench.errors import UserError
from stressbench.runs.findings import Finding
from stressbench.runs.report_files import FIGURES, PAGE, Report, remove_report, write_report
from stressbench.runs.run import (
    AUDIT,
    CONFIG,
    DETAILS,
    EXPLANATIONS,
    IMPORTANCE,
    MANIFEST,
    PREDICTIONS,
    TABLES,
    WEIGHTS,
    Run,
    read_manifest,
)
from stressbench.tables.reading import tidy
from stressbench.tables.writing import write_table

log = logging.getLogger(__name__)

RESULTS = Path("results")
_MOVED_ASIDE = re.compile(r".*\.replaced-\d+")
_COMPARISON_FILES = ("comparisons.csv", "scores.csv", "ranks.csv", TABLES, PAGE, FIGURES)


@dataclass(frozen=True)
class RunWriter:
    folder: Path

    def save_config(self, experiment: Experiment) -> None:
        frame = getattr(experiment.dataset, "path", None)
        if isinstance(frame, pd.DataFrame):
            frame = tidy(frame)
            # Parquet has no column of mixed types.
            write_table(
                frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "object"], "str")),
                self.folder / SAVED_FRAME,
            )
        self._save_text(CONFIG, to_yaml(experiment.dump()))

    def save_results(self, results: Results) -> None:
        self.save_csv("folds", results.folds)
        with replacing(self.folder / PREDICTIONS) as scratch:
            # Without the schema, readers get plain text in place of categoricals.
            repetitive = ["model", "split", "repeat", "fold", "subject", "true", "predicted"]
            results.predictions.to_parquet(scratch, index=False, store_schema=False, use_dictionary=repetitive)
        self.save_details(results.details)

    def save_copies(self, dataset: Dataset) -> None:
        """Where nothing else says which rows belong together, intervals and tests need to know the copies."""
        if not dataset.subjects and dataset.time is None and dataset.has_copies:
            self.save_details({"copies": pd.DataFrame({"pattern": dataset.patterns})})

    def save_findings(self, findings: Iterable[Finding]) -> None:
        self._save_text(AUDIT, json.dumps([*map(asdict, findings)], indent=2, ensure_ascii=False) + "\n")

    def save_csv(self, name: str, table: pd.DataFrame) -> None:
        write_table(table, self.folder / f"{name}.csv")

    def save_details(self, tables: Mapping[str, pd.DataFrame]) -> None:
        for name, table in tables.items():
            write_table(table, self.folder / DETAILS / f"{name}.parquet")

    def save_report(self, report: Report) -> Path:
        return write_report(self.folder, report)

    def remove_explanations(self) -> None:
        """The report goes too, since it shows them."""
        remove_report(self.folder)
        for name in (EXPLANATIONS, WEIGHTS, IMPORTANCE):
            for path in (f"{DETAILS}/{name}.parquet", f"{TABLES}/{name}.md", f"{TABLES}/{name}.tex"):
                (self.folder / path).unlink(missing_ok=True)

    def save_tables(self, texts: Mapping[str, str]) -> None:
        for name, text in texts.items():
            self._save_text(f"{TABLES}/{name}", text)

    def finish(self, manifest: Manifest, problems: list[str], warnings: list[str]) -> Manifest:
        ending = {"status": "finished", "finished": now(), "problems": problems, "warnings": warnings}
        self.save_manifest(finished := manifest.model_copy(update=ending))
        return finished

    def save_manifest(self, manifest: Manifest) -> None:
        self._save_text(MANIFEST, manifest.model_dump_json(indent=2) + "\n")

    def _save_text(self, name: str, text: str) -> None:
        with replacing(self.folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")


@contextmanager
def claim(folder: Path, manifest: Manifest, inputs: Iterable[Path] = ()) -> Iterator[RunWriter]:
    """Hold a folder for one run. What an earlier run with the same inputs left there is written over."""
    folder = folder.resolve()
    with _locked(folder):
        writer, earlier = RunWriter(folder), _earlier_run(folder)
        if earlier is None:
            writer.save_manifest(manifest)
        elif earlier.inputs_hash != manifest.inputs_hash:
            aside = _move_aside(folder)
            writer.save_manifest(manifest)
            # The config may name a table in the folder itself, such as a saved DataFrame.
            for path in (path for path in inputs if path.is_relative_to(folder)):
                if (moved := aside / path.relative_to(folder)).is_file():
                    with replacing(path) as scratch:
                        shutil.copyfile(moved, scratch)
        for left_by_a_killed_run in folder.rglob(".*.partial"):
            left_by_a_killed_run.unlink()
        writer.remove_explanations()
        yield writer


@contextmanager
def reopen(run: Run) -> Iterator[RunWriter]:
    """Hold a finished run's folder, to add to it."""
    with _locked(run.folder):
        yield RunWriter(run.folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    # The lock lives elsewhere, since the folder itself may be moved.
    lock = FileLock(cache_folder() / "locks" / digest(str(folder)))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another run that is writing to %s.", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _earlier_run(folder: Path) -> Manifest | None:
    if (folder / MANIFEST).exists():
        return read_manifest(folder)
    if _holds_more_than(folder):
        raise UserError(f"{folder} holds files that are not a run. Name a new or empty folder with --out.")
    return None


def _holds_more_than(folder: Path, *expected: str) -> bool:
    harmless = ("*.partial", ".DS_Store", ".gitkeep", *expected)
    return folder.is_file() or any(not any(map(entry.match, harmless)) for entry in folder.glob("*"))


def claim_for_comparison(folder: Path) -> RunWriter:
    """A folder that is new, or holds an earlier comparison, whose files are then removed."""
    is_comparison = (folder / "scores.csv").is_file() and (folder / "comparisons.csv").is_file()
    if _holds_more_than(folder, *_COMPARISON_FILES * is_comparison):
        raise UserError(f"{folder} holds files that are not a comparison. Name a new or empty folder with --out.")
    for stale in ("ranks.csv", *(f"{TABLES}/{name}.*" for name in ("ranks", "unpaired", "comparisons*"))):
        for path in folder.glob(stale):
            path.unlink()
    remove_report(folder)
    return RunWriter(folder)


def _move_aside(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}.replaced-{number}") for number in count(1))
    aside = folder.rename(next(name for name in names if not name.exists()))
    log.info("Moved the earlier run, which had other inputs, to %s.", aside)
    return aside


def current_runs(parent: Path) -> list[Run]:
    """The finished runs in a folder, less those that were moved aside, and audits, which repeat a run."""
    if (parent / MANIFEST).exists():
        return []
    folders = sorted(path.parent for path in parent.glob(f"*/{MANIFEST}"))
    runs = [Run(folder) for folder in folders if not _MOVED_ASIDE.fullmatch(folder.name)]
    finished = [run for run in runs if run.manifest.status == "finished" and run.has_scores]
    return [run for run in finished if run.manifest.strict_splits is None]
