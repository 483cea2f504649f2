import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from stressbench.evaluation.overview import overview
from tests.cohorts import FEATURES, dataset_of


def test_summaries_match_pandas_and_scikit_learn(cohort):
    tables = overview(dataset_of(cohort), 0)
    correlations = tables["correlations"].pivot(index="feature_a", columns="feature_b", values="r")
    np.testing.assert_allclose(correlations, cohort[FEATURES].corr())
    pca, space = PCA(2).fit(scale(cohort[FEATURES])), tables["feature_space"]
    np.testing.assert_allclose(space[["x_share", "y_share"]].iloc[0], pca.explained_variance_ratio_)
    np.testing.assert_allclose(np.sort(space["x"].abs()), np.sort(abs(pca.transform(scale(cohort[FEATURES]))[:, 0])))
    assert tables["histograms"]["feature"].iloc[0] == "a"
    assert tables["histograms"].groupby(["feature", "class"])["share"].sum().to_numpy() == pytest.approx(1)


def test_answers_get_a_bin_each_and_gaps_and_copies_none(cohort):
    answers = np.where(cohort.index < 60, np.nan, 1 + cohort.index % 3)
    frame = cohort.assign(b=2 * cohort["a"] + 1, c=7.0, d=answers)
    histograms = overview(dataset_of(frame), 0)["histograms"]
    assert histograms["feature"].nunique() == 2
    own = histograms[(histograms["feature"] == "d") & (histograms["class"] == 0)]
    assert own["left"].tolist() == [0.5, 1.5, 2.5]
    expected = frame.loc[frame["label"] == "calm", "d"].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(own["share"], expected)
