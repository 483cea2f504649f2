"""Export a model: run folder → refit on all rows → convert → check against the original → files."""

import logging
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from stressbench.deploy.card import Card
from stressbench.deploy.card_page import card_page
from stressbench.deploy.formats import choose_format, require_fit
from stressbench.deploy.reference_model import ReferenceModel, choose_models
from stressbench.engine.workers import open_workers
from stressbench.errors import UserError, listed
from stressbench.outputs import require_free, write_outputs
from stressbench.runs.reading import load
from stressbench.runs.refitting import plan_again, saved_config
from stressbench.runs.run import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Export:
    """What was written. It stands for the model's own file wherever a path is wanted."""

    files: list[Path]
    card: Card
    size_bytes: int | None  # None for C that could not be compiled

    def __fspath__(self) -> str:
        return str(self.files[0])


def export(
    run: str | PathLike[str] | Run,
    *,
    out: str | PathLike[str],
    model: str | None = None,
    format: str | None = None,  # noqa: A002 (named after the option)
    jobs: int | None = None,
) -> Export:
    """Tune and refit a run's model on all rows, and write it as `skops`, `onnx` or `c`, with its card.

    `model` may be left out where the run has one, and `format` where `out` ends in it.
    An export that agrees with the original on under 99.9% of the rows raises `UserError`, and nothing is written.
    """
    saved = load(run)
    config = saved_config(saved)
    models = choose_models(saved, config, [] if model is None else [model])
    if len(models) > 1:
        raise UserError(f"the run has the models {listed(models)}. Say which with --model.")
    [(label, component)] = models.items()
    wanted = choose_format(format, Path(out))
    require_fit(wanted, label, component, saved.manifest.target)
    paths = wanted.paths(Path(out))
    require_free("export", files := [*paths, _card_path(paths[0])])

    with open_workers(jobs) as workers:
        original = ReferenceModel.of(saved, plan_again(saved, config), label, workers)
    converted, card = original.convert(wanted, paths[0].stem)
    if card.check is None:
        log.warning("There is no C compiler here, so this export was not checked. Install one, or name it in CC.")
    page = card_page(card).encode()
    write_outputs("export", dict(zip(files, [*converted.contents(card), page], strict=True)))
    return Export(files, card, converted.size if converted.runs_here else None)


def _card_path(model: Path) -> Path:
    return model.with_name(f"{model.stem if model.suffix == '.c' else model.name}.card.md")
