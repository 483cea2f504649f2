import numpy as np

import stressbench
from stressbench.components.preprocess import make_matrix
from stressbench.engine.refit import all_rows, refit, tune
from stressbench.engine.workers import LocalWorkers
from tests.cohorts import predictions_of, run_on, table_of

MODELS = {"m": {"type": "decision_tree", "max_features": 1, "search": {"max_depth": [1, 2, 5]}}}


def test_refit_without_a_subject_equals_that_subjects_fold(cohort):
    expected = predictions_of(run_on(cohort, MODELS, splits=["loso"]), "m").query("subject == 's2'")
    plan = stressbench.run({"dataset": table_of(cohort, exclude_subjects="s2"), "models": MODELS}, dry_run=True)
    fitted = refit(plan, tune(plan, "m", all_rows(plan), LocalWorkers(1)), all_rows(plan))
    everyone = stressbench.run({"dataset": table_of(cohort), "models": MODELS}, dry_run=True).dataset
    columns = {column.name: column for column in everyone.columns}
    matrix = make_matrix(fitted.prepared.inputs, columns, expected["row"].to_numpy())
    np.testing.assert_array_equal(fitted.classifier.predict_proba(matrix), expected[["p_calm", "p_stress"]])
