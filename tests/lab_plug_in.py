"""A plug-in with one component of every kind. test_plug_ins.py installs it."""

import json

import numpy as np
import pandas as pd

from stressbench.components.metrics import Metric, metrics
from stressbench.components.models import Model, models
from stressbench.components.selectors import Selector, selectors
from stressbench.components.splits import Split, splits
from stressbench.components.splits.folds import Fold
from stressbench.datasets.source import Source, datasets
from stressbench.deploy.formats import Format, formats
from stressbench.evaluation.checks import Check, checks
from stressbench.evaluation.explain import Explainer, LocalFit, explainers
from stressbench.recordings.feature_sets import FeatureSet, feature_sets
from stressbench.recordings.labellers import Labeller, Phase, labellers
from stressbench.recordings.normalisers import Normaliser, normalisers
from stressbench.recordings.readers import Reader, Recording, readers
from stressbench.report.sections import Chapter, Section, sections
from stressbench.tables.raw import About, RawTable


@readers.register("belt")
class Belt(Reader):
    """A breathing belt's samples, at 20 Hz."""

    def recognises(self, path):
        return path.suffix == ".npy"

    def read(self, path, signals):
        values = np.load(path)
        return Recording(len(values) / 20, {"breath": values}, rates_hz={"breath": 20})


@feature_sets.register("breath")
class Breath(FeatureSet):
    """The depth of breathing."""

    signal, rate_hz, units = "breath", 10, {"depth": "mm"}

    def compute(self, recording, windows, cleaning):
        wave, bounds = recording.samples["breath"], zip(*windows.of_samples(self.rate_hz), strict=True)
        return {"depth": np.array([np.nanstd(wave[first:stop]) for first, stop in bounds])}


@labellers.register("halves")
class Halves(Labeller):
    """Each half of a recording is a phase, and the file's name says which came first."""

    def phases(self, visit, recording):
        first, second = ("calm", "stress") if visit.subject.endswith("c") else ("stress", "calm")
        return [Phase(first, 0, recording.duration / 2), Phase(second, recording.duration / 2, recording.duration)]


@normalisers.register("logarithm")
class Logarithm(Normaliser):
    """Logarithms."""

    def apply(self, features, window, phases):
        return np.log(features).add_suffix("_log")


@metrics.register("cost")
class ErrorCost(Metric):
    """What the mistakes cost. It does not say that lower is better."""

    each: float = 1

    def score(self, answers):
        return self.each * float(np.mean(answers.true != answers.predicted))


@checks.register("few-people")
class FewPeople(Check):
    """There are under ten people."""

    def before_fitting(self, plan):
        if len(plan.dataset.subjects.names) < 10:
            yield self.finding("warning", "There are under ten people.")


@selectors.register("first")
class First(Selector):
    """The first features."""

    def scores(self, features, labels, seed):
        return -np.arange(features.shape[1], dtype=float)


@models.register("centroid")
class Centroid(Model):
    """The nearest class mean."""

    def fit(self, work):
        from sklearn.neighbors import NearestCentroid

        return NearestCentroid().fit(work.features, work.labels)


@splits.register("alternate")
class Alternate(Split):
    """Every other subject. It neither numbers its folds nor sorts their rows."""

    def make(self, dataset, seed):
        sides = (np.flatnonzero(dataset.subjects.codes % 2 == side)[::-1] for side in (0, 1))
        return [Fold(len(dataset), test, np.arange(0), self.unit(dataset)) for test in sides]


@datasets.register("line")
class Line(Source):
    """One noisy feature."""

    def read(self, cache):
        labels = np.arange(120) % 2
        values = 3 * labels + np.random.default_rng(0).normal(size=120)
        frame = pd.DataFrame({"who": np.arange(120) // 20, "y": labels, "x": values})
        return RawTable(About("a line", simulated=True), frame, "y", subject="who")


@explainers.register("ones")
class Ones(Explainer):
    """Every weight is 1."""

    title = "Ones"

    def fit(self, values, outputs, label, sample):
        return LocalFit(np.ones(len(values)), 1.0, outputs[label])


@formats.register("coefficients")
class Coefficients(Format):
    """A linear model's coefficients, as JSON."""

    runtime, runs_here, size = "none", False, 0
    predict = label_one = None

    @classmethod
    def holds(cls, sklearn_type):
        return sklearn_type.__name__ == "LinearDiscriminantAnalysis"

    @classmethod
    def of(cls, card, classifier, stem):
        converted = cls()
        converted.text = json.dumps(classifier.coef_.tolist())
        return converted

    def contents(self, card):
        return [self.text.encode()]


@sections.register("thanks")
class Thanks(Section):
    """Acknowledgements."""

    def build(self, run, first_screen):
        return Chapter("Thanks", [f"We thank our {len(run.manifest.dataset.subjects)} participants."])
