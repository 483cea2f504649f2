"""Read a run folder."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from stressbench.components.metrics import Metric, metrics
from stressbench.engine.manifest import FORMAT, Manifest
from stressbench.engine.results import Results
from stressbench.errors import UserError
from stressbench.evaluation.records import Evaluation
from stressbench.outputs import written_in
from stressbench.runs import format_1
from stressbench.runs.names import DETAILS, EVALUATION, FOLDS, MANIFEST, MOVED_ASIDE, PREDICTIONS
from stressbench.runs.run import Run
from stressbench.runs.saved_files import read_saved, with_predictions


def load(folder: str | PathLike[str] | Run) -> Run:
    """Open a finished run."""
    if isinstance(folder, Run):
        return folder
    folder = Path(folder)
    manifest = read_manifest(folder)
    if manifest.status != "finished":
        raise UserError(f"the run in {folder} has not finished. Give its command again to resume it.")
    paths, ours = sorted(folder.glob(f"{DETAILS}/[!.]*.parquet")), written_in(folder)
    if manifest.format > 1 and ours:
        paths = [path for path in paths if f"{DETAILS}/{path.name}" in ours]
    details = {path.stem: read_saved(path, pd.read_parquet) for path in paths}
    details.pop(FOLDS, None)
    if manifest.format == 1:
        results, evaluation = format_1.read_results(folder, manifest, details)
    else:
        evaluation = read_saved(
            folder / EVALUATION, lambda path: TypeAdapter(Evaluation).validate_json(path.read_bytes())
        )
        results = Results(manifest, pd.DataFrame(), pd.DataFrame(), details)
        if evaluation.scores:
            folds = read_saved(folder / DETAILS / f"{FOLDS}.parquet", pd.read_parquet)
            results = with_predictions(folder, replace(results, folds=folds))
            read_saved(folder / PREDICTIONS, lambda path: _require_scores(results, evaluation))
    return Run(results.manifest, results.folds, results.prediction_table, results.details, evaluation, folder.resolve())


def _require_scores(results: Results, evaluation: Evaluation) -> None:
    """Another run's predictions can have the same rows, but not the same scores."""
    for score in evaluation.scores:
        # A plug-in's metric may be absent, or have been edited.
        if getattr(metrics.find(score.metric), "__module__", "").startswith(Metric.__module__):
            found = metrics.parse(score.metric).score(results.held_out[score.model, score.split].answers)
            if abs(found - score.pooled) > 1e-9 * max(1, abs(found)):
                raise ValueError("they are another run's")


def read_manifest(folder: Path) -> Manifest:
    content = saved_manifest(folder)
    if content["format"] == 1:
        content = format_1.upgrade_manifest(folder, content)
    return read_saved(folder / MANIFEST, lambda path: Manifest.model_validate(content))


def saved_manifest(folder: Path) -> dict[str, Any]:
    """As it is in the file, which is enough to tell runs apart."""
    path = folder / MANIFEST
    if not path.is_file():
        raise UserError(f"{folder} is not a run: it has no {MANIFEST}. Name a folder that `stressbench run` wrote.")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] <= FORMAT:
            return content | {key: content[key] for key in ("inputs_hash", "status")}
    except (ValueError, LookupError, TypeError):
        raise UserError(f"{path} is damaged, or not stressbench's. Choose another folder.") from None
    raise UserError(f"{folder} has format {content['format']}, and this version reads {FORMAT}. Upgrade stressbench.")


def current_runs(parent: Path) -> list[Run]:
    """The finished runs in a folder, less those that were moved aside, and audits, which repeat a run."""
    if (parent / MANIFEST).exists():
        return []
    folders = sorted(path.parent for path in parent.glob(f"*/{MANIFEST}"))
    current = {own: saved_manifest(own) for own in folders if not re.search(rf"\{MOVED_ASIDE}-\d+$", own.name)}
    runs = [load(own) for own, saved in current.items() if saved["status"] == "finished" and not is_audit(saved)]
    return [run for run in runs if run.has_scores]


def is_audit(saved: Mapping[str, Any]) -> bool:
    return saved.get("strict_splits") is not None
