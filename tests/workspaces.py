"""One fold of a simulated table, as a model sees it."""

import numpy as np

from stressbench.components.models import Prediction, models
from stressbench.components.splits import splits
from stressbench.engine.prepared_fold import FoldContext, FoldWorkspace
from tests.cohorts import dataset_of

THREE_CLASSES = ("amused", "calm", "stress")


def workspace_of(frame, model, *peers, split="loso", **keys):
    """The first fold, prepared for `model`. The seed and the matrices are what plain scikit-learn needs to match it."""
    dataset, parsed = (
        dataset_of(frame, **keys or {"positive": "stress"}),
        [models.parse(written) for written in (model, *peers)],
    )
    parsed[0].check(dataset)
    return FoldWorkspace(FoldContext(dataset, splits.parse(split).make(dataset, 0)[0], 0, parsed), parsed[0])


def assert_predicts_as(work, classifier):
    """Both the fast path and the fitted classifier of the workspace's model agree with another classifier."""
    expected = Prediction.of(classifier, work.test, len(work.classes))
    for ours in (work.predicted(work.owner), Prediction.of(work.fitted(work.owner), work.test, len(work.classes))):
        np.testing.assert_array_equal(ours.labels, expected.labels)
        assert (ours.scores is None) == (expected.scores is None)
        if ours.scores is not None:
            np.testing.assert_allclose(ours.scores, expected.scores, atol=1e-8)


def record_fits(monkeypatch, estimator_type):
    """A list that gains the estimator and its arguments whenever one of this type is fitted."""
    fits, fit = [], estimator_type.fit

    def recording(self, *arguments, **keywords):
        fits.append((self, arguments, keywords))
        return fit(self, *arguments, **keywords)

    monkeypatch.setattr(estimator_type, "fit", recording)
    return fits


def subjects_of(work, features):
    """Whose prepared training rows these are."""
    rows = work.rows[np.isin(work.features[:, 0], features[:, 0])]
    return set(work.context.dataset.subjects.codes[rows].tolist())
