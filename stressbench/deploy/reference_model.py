"""A run's model, refitted on all rows: what each export is made from, and checked against."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from stressbench.arrays import Matrix, Rows
from stressbench.components.models import Model
from stressbench.components.preprocess import make_matrix
from stressbench.config.loading import Config
from stressbench.deploy.card import Card, ExportCheck
from stressbench.deploy.describing import describe_model
from stressbench.deploy.formats import Format
from stressbench.deploy.transforms import probes
from stressbench.engine.execute import Workers
from stressbench.engine.plan import Plan
from stressbench.engine.refit import Refit, all_rows, refit, tune
from stressbench.errors import UserError, listed
from stressbench.runs.refitting import require_same_model
from stressbench.runs.run import Run
from stressbench.tables.columns import Column
from stressbench.tables.names import find

log = logging.getLogger(__name__)

LEAST_AGREEMENT = 0.999
PROBABILITY_TOLERANCE = 0.01  # a row agrees where its label is the same, and its probabilities are this close


class DisagreementError(UserError):
    """An export does not label the real rows as the original does."""


def choose_models(run: Run, config: Config, wanted: Sequence[str]) -> dict[str, Model]:
    """These models of a run, or else all that have scores, less the baselines."""
    known = list(run.manifest.models)
    scored = [label for label in known if any(label in verdict.models for verdict in run.evaluation.verdicts)]
    labels = [known[find("model", label, known)] for label in wanted] or scored
    for label in labels:
        if label not in scored:
            why = "is a baseline" if run.manifest.is_baseline(label) else "failed in the run"
            raise UserError(f"{label!r} {why}. Choose from {listed(scored) or 'the models of another run'}.")
    if not labels:
        raise UserError(f"no model of {run.folder} has scores. Mend its config and run it again.")
    variants = config.experiment.model_variants
    if lost := [label for label in labels if label not in variants]:
        raise UserError(f"{run.config_path} no longer has {listed(lost)}. Undo the edit, or run it again.")
    return {label: variants[label].component for label in labels}


@dataclass(frozen=True, eq=False)
class ReferenceModel:
    card: Card
    fit: Refit
    columns: dict[str, Column]  # the card's inputs

    @classmethod
    def of(cls, run: Run, plan: Plan, label: str, workers: Workers) -> Self:
        require_same_model(run, plan, label, workers)
        fold = all_rows(plan)
        candidate = tune(plan, label, fold, workers)
        with warnings.catch_warnings(record=True) as heard:
            try:
                fit = refit(plan, candidate, fold)
            except (ValueError, MemoryError) as error:
                raise UserError(f"{label!r} could not be fitted on all rows: {error}") from error
        for message in dict.fromkeys(str(warning.message).strip().partition("\n")[0] for warning in heard):
            log.warning(f"{label}: {message}")
        card, columns = describe_model(run, plan, label, fit), {c.name: c for c in plan.dataset.columns}
        return cls(card, fit, {source.name: columns[source.name] for source in card.inputs})

    def sample(self, most: int) -> Rows:
        """Rows in a fixed, shuffled order."""
        return np.random.default_rng(0).permutation(self.card.training.rows)[:most]

    def inputs(self, rows: Rows) -> Matrix:
        return np.column_stack([column.values[rows] for column in self.columns.values()])

    def convert(self, wanted: type[Format], stem: str = "model") -> tuple[Format, Card]:
        """The model in a format, checked where it can run, and its finished card."""
        try:
            converted = wanted.of(self.card, self.fit.classifier, stem)
            if converted.runs_here:
                converted.predict(self.inputs(self.sample(2)))
        except UserError:
            raise
        except Exception as error:  # the converters' errors share no narrower base
            cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
            raise UserError(
                f"{self.card.label!r} does not convert to `{wanted.type}`: {cause}. Try another format."
            ) from error
        versions = self.card.versions | {library: version(library) for library in wanted.libraries}
        card = self.card.model_copy(update={"stored_as": wanted.type, "versions": versions})
        if not converted.runs_here:
            return converted, card
        with threadpool_limits(1):
            found = {"check": self._check(converted), "probe_labels": converted.predict(probes(card)).labels.tolist()}
        return converted, card.model_copy(update=found)

    def _check(self, converted: Format) -> ExportCheck:
        rows = np.sort(self.sample(converted.most_rows))
        # The engine's own steps prepare the original's rows, so the card's are checked too.
        features = make_matrix(self.fit.prepared.inputs, self.columns, rows)
        expected = self.card.coding.predict(self.fit.classifier, features)
        found = converted.predict(self.inputs(rows))
        agrees, difference = self.card.coding.agree(expected.labels, found.labels), None
        if expected.probabilities is not None and found.probabilities is not None:
            differences = np.abs(expected.probabilities - found.probabilities).max(axis=1)
            agrees, difference = agrees & (differences <= PROBABILITY_TOLERANCE), float(differences.max())
        agreeing = int(agrees.sum())
        check = ExportCheck(rows=len(rows), agreeing=agreeing, probability_difference=difference)
        if check.agreement < LEAST_AGREEMENT:
            raise DisagreementError(
                f"as `{converted.type}`, {self.card.label!r} agrees with the original on {agreeing:,} of {len(rows):,} "
                f"rows ({check.agreement:.2%}), and {LEAST_AGREEMENT:.1%} is required. Try another format."
            )
        return check
