"""Add explanations to a finished run."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from pydantic import ValidationError

from stressbench.api.additions import add_explanations, add_report
from stressbench.api.run import load
from stressbench.config.explaining import Explain
from stressbench.config.loading import load_config
from stressbench.errors import UserError
from stressbench.runs.folder import reopen
from stressbench.runs.replan import plan_again
from stressbench.runs.run import Run
from stressbench.settings import describe


def explain(
    run: Run | str | PathLike[str],
    *,
    model: str | Sequence[str] | None = None,
    split: str | None = None,
    rows: str | int | Sequence[int] | None = None,
    count: int | None = None,
    samples: int | None = None,
    seeds: int | None = None,
    report: bool = True,
) -> Run:
    """Explain held-out predictions with LIME, in place of the run's earlier explanations.

    The keywords are those of a config's `explain` block, which gives their defaults. The result has
    `explanations`, `explanation_weights` and `importance`.
    """
    with reopen(load(run)) as writer:
        found = Run(writer.folder)
        loaded = load_config(found.config_path)
        given = {"model": model, "split": split, "rows": rows, "count": count, "samples": samples, "seeds": seeds}
        settings = _settings(loaded.experiment.explain or Explain(), given)
        add_explanations(plan_again(found, loaded), found, settings, writer)
        if report:
            add_report(found, writer)
    return found


def _settings(configured: Explain, given: dict[str, Any]) -> Explain:
    written = configured.model_dump() | {key: _plain(value) for key, value in given.items() if value is not None}
    try:
        return Explain.model_validate(written)
    except ValidationError as error:
        key, message = describe(error, written)[0]
        raise UserError(f"{key[0]}: {message}") from None


def _plain(value: Any) -> Any:
    """Rows often come as an array, a column or a range."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, tuple | range) else value
