"""LIME on the SWELL k-NN against a plain loop, and what the report adds to that run."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from lime.lime_tabular import LimeTabularExplainer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import stressbench
from benchmarks.measure import Ratio, Timing, call, command, median_of
from stressbench.config.explaining import Explain
from stressbench.evaluation.explain.black_box import BlackBox
from stressbench.evaluation.explain.examples import Example
from stressbench.evaluation.explain.lime import Lime
from stressbench.runs.run import Run

ROWS = 100
MOST_SECONDS_ADDED = 3
MOST_MEGABYTES = 3


def ratios(scratch: Path) -> Iterator[Ratio]:
    run = stressbench.run("swell_knn", out=scratch / "swell", report=False)
    yield from lime_ratios(run)

    # Every fit is cached by now, so the report is all that differs.
    again = ("run", "swell_knn", "--out", run.folder)
    without, with_report = median_of(3, lambda: command(*again, "--no-report")), median_of(3, lambda: command(*again))
    added = Timing(with_report.seconds - without.seconds, megabytes=with_report.megabytes)
    size = (run.folder / "report.html").stat().st_size / 1e6
    assert size < MOST_MEGABYTES
    yield Ratio(f"What the report adds on SWELL ({size:.2f} MB)", "its budget", Timing(MOST_SECONDS_ADDED), added, 1)


def lime_ratios(run: Run) -> Iterator[Ratio]:
    """Both sides start from a fitted model, and build their explainer on the clock."""
    plan, settings = stressbench.run(run.config_path, dry_run=True), Explain()
    box = BlackBox.of(plan, run, "knn", "paper", 0)
    rows = np.random.default_rng(0).choice(box.fold.test, ROWS, replace=False)
    train, chosen = box.values(box.fold.train), box.fitted.model
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(chosen.n_neighbors, weights=chosen.weights))
    model.fit(train, plan.dataset.labels[box.fold.train])

    def plain() -> list[np.ndarray]:
        explainer = LimeTabularExplainer(train, random_state=0)
        found = (explainer.explain_instance(row, model.predict_proba, top_labels=1) for row in box.values(rows))
        return [np.array([weight for _, weight in sorted(one.local_exp[one.top_labels[0]])]) for one in found]

    def shared(seeds: int) -> list[Example]:
        with threadpool_limits(1):  # as `explain` does
            explainer = Lime(box, settings.samples, seed=0)
            return [Example.of(box, explainer, row, seeds) for row in rows]

    theirs = median_of(3, lambda: call(plain))
    for seeds in (1, settings.seeds):
        ours = median_of(3, lambda seeds=seeds: call(lambda: shared(seeds)))
        names = [column.name for column in box.columns]
        weights = [example.weights.set_index("feature")["weight"][names] for example in ours.result]
        # The two draw different samples; the tests compare weights on the same ones.
        assert np.abs(np.subtract(weights, theirs.result)).mean() < 0.025
        job = f"{ROWS} LIME explanations of the SWELL k-NN, from {seeds} sample{'s' * (seeds > 1)} each"
        yield Ratio(job, "a lime loop, 1 sample each", theirs, ours, 5)
