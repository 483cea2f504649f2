"""Add explanations to a finished run."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from pydantic import ValidationError

from stressbench.api.report import run_report
from stressbench.config.explaining import Explain
from stressbench.config.loading import plain_python
from stressbench.engine.workers import LocalWorkers
from stressbench.errors import UserError
from stressbench.evaluation.explain.choice import choose_split, models_to_explain
from stressbench.evaluation.explain.explain_run import explain_run
from stressbench.report.explanation_tables import explanation_tables
from stressbench.report.table import as_files
from stressbench.runs.folder import reopen
from stressbench.runs.reading import load
from stressbench.runs.refitting import plan_again, require_same_model, saved_config
from stressbench.runs.run import Run
from stressbench.settings import describe


def explain(
    run: Run | str | PathLike[str],
    *,
    method: str | None = None,
    model: str | Sequence[str] | None = None,
    split: str | None = None,
    rows: str | int | Sequence[int] | None = None,
    count: int | None = None,
    samples: int | None = None,
    seeds: int | None = None,
    report: bool = True,
) -> Run:
    """Explain held-out predictions, in place of the run's earlier explanations.

    The keywords are those of a config's `explain` block, which gives their defaults. The result has
    `explanations`, `explanation_weights` and `importance`.
    """
    found = load(run)
    given = {
        "method": method,
        "model": model,
        "split": split,
        "rows": rows,
        "count": count,
        "samples": samples,
        "seeds": seeds,
    }
    with reopen(found) as writer:
        config = saved_config(found)
        settings, plan = _settings(config.experiment.explain or Explain(), given), plan_again(found, config)
        for label in models_to_explain(
            found, choose_split(plan, found.manifest, found.leaky_splits, settings), settings
        ):
            require_same_model(found, plan, label, LocalWorkers())
        tables = explain_run(plan, found, settings)
        explained = found.with_explanations(tables)
        writer.save_explanations(tables, as_files(explanation_tables(explained)))
        if report:
            writer.save_report(run_report(explained))
    return explained


def _settings(configured: Explain, given: dict[str, Any]) -> Explain:
    written = configured.model_dump() | {key: plain_python(value) for key, value in given.items() if value is not None}
    try:
        return Explain.model_validate(written)
    except ValidationError as error:
        key, message = describe(error, written)[0]
        raise UserError(f"{key[0]}: {message}") from None
