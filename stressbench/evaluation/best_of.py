"""The best of several models owes part of its score to luck. This estimates the rest, from the saved predictions."""

import numpy as np

from stressbench.arrays import Matrix, Vector

DRAWS = 2000


def score_of_the_pick(scores: Vector, without_each: Matrix, test_to_train: float) -> float:
    """What the model that is picked may be expected to score on new data. Higher scores are better.

    `without_each` has each model's score without each group of units, which shows how the scores vary together.
    The scores plus noise of that kind are independent of the scores minus the same noise, as two halves of a study
    would be. So one picks the model, and the other scores it. A clear winner is always picked, and keeps its score.
    """
    deviations = np.nan_to_num(without_each - without_each.mean(axis=0))
    deviations *= np.sqrt((1 - 1 / len(deviations)) * (1 + test_to_train))
    noise = np.random.default_rng(0).normal(size=(DRAWS, len(deviations))) @ deviations
    noise = np.concatenate([noise, -noise])
    picked = (scores + noise).argmax(axis=1)
    estimate = (scores - noise)[np.arange(len(noise)), picked].mean()
    # Picking by the scores is no worse than picking blindly.
    return float(np.clip(estimate, min(scores.mean(), scores.max()), scores.max()))
