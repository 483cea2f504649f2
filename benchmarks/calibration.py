"""How often the tests reject and the intervals cover, on simulated data: `python -m benchmarks.calibration [TRIALS]`.

Each trial draws a new table with three blocks of three features, and scores the same 5-NN on each block. The first
two are equally informative, so any difference between them is chance. The third is weaker, and shows the power.
"""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stressbench.components.metrics import metrics
from stressbench.engine.results import HeldOut
from stressbench.evaluation.records import ALPHA
from stressbench.evaluation.uncertainty import Uncertainty
from stressbench.targets.answers import Answers

TRIALS = 5000
NEIGHBOURS = 5
SHIFTS = np.array([1.0, 1.0, 0.5])  # between the classes, in each feature of each block
ROWS = 200
SUBJECTS, ROWS_EACH = 15, 20
ACCURACY = metrics.parse("accuracy")


@dataclass(frozen=True)
class Design:
    name: str
    folds: int
    repeats: int = 1
    is_holdout: bool = False  # only the first fold of each repeat is tested
    by_subject: bool = False


DESIGNS = [
    Design("5-fold", 5),
    Design("10-fold", 10),
    Design("2 × 10-fold", 10, 2),
    Design("5 × 10-fold", 10, 5),
    Design("One hold-out", 5, is_holdout=True),
    Design("10 hold-outs", 5, 10, is_holdout=True),
    Design("30 hold-outs", 5, 30, is_holdout=True),
    Design("Leave one subject out", SUBJECTS, by_subject=True),
    Design("5-fold by subject", 5, by_subject=True),
    Design("5 × 5-fold by subject", 5, 5, by_subject=True),
    Design("One hold-out by subject", 5, is_holdout=True, by_subject=True),
    Design("10 hold-outs by subject", 5, 10, is_holdout=True, by_subject=True),
]


class Rates(NamedTuple):
    plain_rejects: float
    rejects: float
    power: float
    covers: float


def draw(rng: np.random.Generator, rows: int, by_subject: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features (block × row × feature), labels and units. Subjects differ in baseline and in response."""
    labels = rng.integers(2, size=rows)
    units = np.arange(rows) // (ROWS_EACH if by_subject else 1)
    baseline, response = 0.0, 1.0
    if by_subject:
        baseline = rng.normal(0, 0.5, (3, units[-1] + 1, 3))[:, units]
        response = rng.normal(1, 0.3, (3, units[-1] + 1, 1))[:, units]
    return rng.normal(size=(3, rows, 3)) + baseline + response * SHIFTS[:, None, None] * labels[:, None], labels, units


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Up to a constant for each row of `a`, which changes no order."""
    return (b**2).sum(axis=-1)[..., None, :] - 2 * a @ b.swapaxes(-1, -2)


def true_score(rng: np.random.Generator, design: Design, trials: int) -> float:
    """The first block's mean accuracy on new data, over new training sets of the size that a fold has."""
    n_train = (SUBJECTS * ROWS_EACH if design.by_subject else ROWS) * (design.folds - 1) // design.folds
    scores = []
    for _ in range(trials):
        features, labels, _units = draw(rng, n_train + 100, design.by_subject)
        distances = squared_distances(features[0, n_train:], features[0, :n_train])
        votes = labels[distances.argpartition(NEIGHBOURS)[:, :NEIGHBOURS]].sum(axis=1)
        scores.append(((2 * votes > NEIGHBOURS) == labels[n_train:]).mean())
    return float(np.mean(scores))


def cross_validate(
    rng: np.random.Generator, design: Design, nearest: np.ndarray, labels: np.ndarray, units: np.ndarray
) -> tuple[Uncertainty, list[HeldOut]]:
    """`nearest` lists each row's neighbours in order. The first five outside its fold vote."""
    rows, folds, predicted = [], [], []
    for repeat in range(design.repeats):
        order = rng.permutation(units[-1] + 1)
        if not design.by_subject:
            order = order[np.argsort(labels[order], kind="stable")]  # stratified
        part = (np.argsort(order) % design.folds).astype(np.int8)[units]
        tested = np.flatnonzero(part == 0) if design.is_holdout else np.argsort(part, kind="stable")
        candidates = nearest[:, tested, : NEIGHBOURS + np.bincount(part).max()]
        trained = part[candidates] != part[tested, None]
        votes = (trained & (trained.cumsum(axis=-1, dtype=np.int8) <= NEIGHBOURS) & (labels == 1)[candidates]).sum(-1)
        rows.append(tested)
        folds.append(part[tested].astype(int) + repeat * (1 if design.is_holdout else design.folds))
        predicted.append((2 * votes > NEIGHBOURS).astype(int))
    row, fold = np.concatenate(rows), np.concatenate(folds)
    n_test = np.bincount(fold)
    independent = "subjects" if design.by_subject else "rows"
    tested_units = np.unique(units[row], return_inverse=True)[1]
    scheme = Uncertainty(len(labels) - n_test, n_test, design.repeats, independent, row, tested_units)
    answers = [Answers(labels[row], own, None, 2, 1) for own in np.hstack(predicted)]
    return scheme, [HeldOut(fold // design.folds, fold, row, None, own) for own in answers]


def judge(scheme: Uncertainty, held_out: list[HeldOut], truth: float) -> Rates:
    a, b, weak = (
        scheme.score(own, ACCURACY, np.bincount(own.fold, own.answers.true == own.answers.predicted) / scheme.n_test)
        for own in held_out
    )
    plain, better = scheme.compare(a, b, ACCURACY, "paired_t"), scheme.compare(a, weak, ACCURACY)
    low, high = scheme.interval(a, ACCURACY)
    return Rates(
        np.nan if np.isnan(plain.p) else plain.p < ALPHA,
        scheme.compare(a, b, ACCURACY).p < ALPHA,
        better.p < ALPHA and better.difference > 0,
        low <= truth <= high,
    )


def simulate(designs: list[Design], trials: int, seed: int = 0) -> dict[Design, Rates]:
    rng = np.random.default_rng(seed)
    sizes = {(design.folds, design.by_subject): design for design in designs}
    truths = {size: true_score(rng, design, trials) for size, design in sizes.items()}
    outcomes: dict[Design, list[Rates]] = {design: [] for design in designs}
    for by_subject in sorted({design.by_subject for design in designs}):
        for _ in range(trials):
            features, labels, units = draw(rng, SUBJECTS * ROWS_EACH if by_subject else ROWS, by_subject)
            nearest = squared_distances(features, features).argsort()
            for design in (design for design in designs if design.by_subject == by_subject):
                scheme, held_out = cross_validate(rng, design, nearest, labels, units)
                outcomes[design].append(judge(scheme, held_out, truths[design.folds, by_subject]))
    return {design: Rates(*np.mean(own, axis=0)) for design, own in outcomes.items()}


def main(trials: int) -> None:
    print("| Split | False alarms, plain t-test | False alarms, default | Power | Coverage |\n|---|--:|--:|--:|--:|")
    results = simulate(DESIGNS, trials)
    for design, rates in results.items():
        print(f"| {design.name} | {' | '.join('–' if np.isnan(rate) else f'{rate:.1%}' for rate in rates)} |")
    if missed := [design.name for design, rates in results.items() if rates.rejects > 0.07 or rates.covers < 0.92]:
        sys.exit(f"Over 7% false alarms, or under 92% coverage: {', '.join(missed)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else TRIALS)
