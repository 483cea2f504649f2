"""One row through an exported model, beside a scikit-learn pipeline's `predict`."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import stressbench
from benchmarks.measure import Ratio, Timing, call
from stressbench.config.loading import load_config
from stressbench.deploy.cost import measure_cost
from stressbench.deploy.formats.c_source import C
from stressbench.deploy.formats.onnx_file import Onnx
from stressbench.deploy.reference_model import LEAST_AGREEMENT, ReferenceModel
from stressbench.engine.workers import LocalWorkers
from stressbench.runs.refitting import plan_again

TIMED_ROWS = 500
TARGETS = {Onnx: 10, C: 100}
TREE = {"criterion": "entropy", "random_state": 0}
FOREST = {"random_state": 0}


def ratios(scratch: Path) -> Iterator[Ratio]:
    swell = {"dataset": "swell", "selector": {"type": "anova", "k": 3}}
    tree = {"type": "decision_tree", **TREE}
    yield from compare("SWELL tree", swell, tree, DecisionTreeClassifier(**TREE), scratch / "edge_tree")
    wesad = {"dataset": load_config("wesad_small").experiment.dataset.dump()}
    forest = {"type": "random_forest", "features": ["eda_*", "bvp_*", "hrv_coverage_*"], **FOREST}
    yield from compare("WESAD forest", wesad, forest, RandomForestClassifier(**FOREST), scratch / "edge_forest")


def compare(job: str, config: dict, model: dict, classifier: object, folder: Path) -> Iterator[Ratio]:
    run = stressbench.run(config | {"models": {"model": model}, "splits": ["holdout"]}, out=folder, report=False)
    plan = plan_again(run, load_config(run.config_path))
    original = ReferenceModel.of(run, plan, "model", LocalWorkers())
    inputs = original.inputs(np.arange(len(plan.dataset)))
    # The peer is spared the selection and the column names: it gets an array of the chosen columns.
    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), classifier)
    expected = pipeline.fit(inputs, plan.dataset.labels).predict(inputs)
    theirs = median_time(pipeline.predict, inputs[original.sample(TIMED_ROWS)])
    for wanted, target in TARGETS.items():
        converted, _ = original.convert(wanted)
        assert (converted.predict(inputs).labels == expected).mean() >= LEAST_AGREEMENT
        ours = Timing(measure_cost(converted, original).median_s)
        yield Ratio(f"{job}, one row in {wanted.runtime}", "scikit-learn's Pipeline", theirs, ours, target)


def median_time(predict: Callable[[np.ndarray], object], rows: np.ndarray) -> Timing:
    return Timing(float(np.median([call(lambda row=row: predict(row)).seconds for row in rows[:, None]])))
