"""A run's results together with their evaluation."""

from dataclasses import dataclass
from functools import cached_property

from stressbench.engine.results import Results
from stressbench.evaluation.records import Evaluation, Scale, Verdict, leaky_splits


@dataclass(frozen=True, eq=False)
class EvaluatedRun(Results):
    evaluation: Evaluation

    @cached_property
    def leaky_splits(self) -> set[str]:
        return leaky_splits(self.evaluation.findings)

    @property
    def lead(self) -> Verdict:
        """The verdict on the split that a report is about."""
        return self.evaluation.verdicts[0]

    @property
    def metric(self) -> Scale:
        return self.evaluation.metric

    @property
    def varied_models(self) -> list[str]:
        """The best of each of the config's models, so that one sweep does not take every figure."""
        best: dict[str, str] = {}
        for model in self.lead.models:
            best.setdefault(self.manifest.models[model].origin, model)
        return list(best.values())
