"""Columns that stand for a site or a device, and would let a model score by knowing the group alone."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Matrix
from stressbench.datasets.structure.groups import CLEAR, FEWEST_PEOPLE, Grouping, Sample, parts_of
from stressbench.tables.likeness import LEAST_LIKENESS, group_means, share_between
from stressbench.tables.times import holds_dates

# Taking a column for a site only adds a baseline, so less evidence is asked than for people.
SITE_LEVEL = 0.01
MOST_ON_A_SCALE = 2
MOST_SITES = 12
MOST_TRAITS = 500  # different numbers, such as heights, that may stand for unnamed people
MOST_OF_THE_LABEL = 0.6
STAGES = 8  # parts of a recording, in which the groups' labels are compared
MOST_CHANGES = 1.5  # values for each recording


def likely_sites(sample: Sample, may_be_features: list[str], others: list[str], subject: str | None) -> list[pd.Series]:
    """Columns that sort people into groups with different classes, so that knowing the group alone would score."""
    features, frame = sample.dataset.columns, sample.frame
    # Yes or no is an answer, and so is each of several columns on one scale.
    scales = {own.name: (np.nanmin(own.values), np.nanmax(own.values)) for own in features if not own.categories}
    uses = Counter(scales.values())
    answers = {name for name, scale in scales.items() if uses[scale] > MOST_ON_A_SCALE}
    answers |= {own.name for own in features if own.categories and _is_yes_or_no(own.categories)}
    # Where most features are words, they are a survey's answers too.
    words = {own.name for own in features if own.categories and own.name not in answers}
    words = words if 2 * len(words) <= len(features) else set()
    used = [frame[name] for name in may_be_features if name not in answers]
    parts = [
        part.rename(f"{key['pattern']} in {subject}")
        for key, part in (parts_of(frame[subject]) if subject else ())
        if isinstance(key, dict)
    ]
    found = [own for own in used if _is_a_site(sample, own, own.name in words, is_used=True)]
    return found + [own for own in [*(frame[name] for name in others), *parts] if _is_a_site(sample, own, False, False)]


def _is_a_site(sample: Sample, written: pd.Series, is_nominal: bool, is_used: bool) -> bool:
    grouping = None if holds_dates(written) else sample.grouping(written)
    if not grouping or ((grouping.is_number or not is_used) and not _is_a_trait(grouping)):
        return False
    if not (_shifts(grouping, sample.labels) or _has_its_own_order(grouping)):
        return False
    count = len(grouping.sizes)
    if not is_used and count <= MOST_SITES and _gives_the_label(grouping):
        # A column that was left out is often the label in other words. The features then follow its order.
        ordered = _in_order_of_the_label(grouping)
        return not grouping.decides_the_label and _shifts_the_features(grouping, ordered, are_ordered=True)
    is_a_code = is_used and count >= FEWEST_PEOPLE and grouping.is_number and grouping.label.at_least >= CLEAR
    return is_nominal or is_a_code or _shifts_the_features(grouping, grouping.codes, grouping.is_number)


def _is_a_trait(grouping: Grouping) -> bool:
    """Whether it seldom changes within a recording, as a site or a device does, and no measurement."""
    dataset, count = grouping.sample.dataset, len(grouping.sizes)
    if dataset.subjects is None:
        most = MOST_TRAITS if dataset.timeline is None else MOST_SITES if grouping.is_whole else 0
        return not grouping.is_number or count <= most
    series = dataset.series[grouping.sample.rows]
    return len(np.unique(series * (count + 1) + grouping.codes)) <= MOST_CHANGES * len(np.unique(series))


def _shifts_the_features(grouping: Grouping, codes: Labels, are_ordered: bool) -> bool:
    others = grouping.others[codes >= 0]
    # Two groups always lie on a line, so their difference counts in full.
    share = share_between(others, codes[codes >= 0], are_ordered and len(grouping.sizes) > 2, SITE_LEVEL)
    return others.shape[1] > 1 and share.at_least > 0 and share.estimate >= LEAST_LIKENESS


def _has_its_own_order(grouping: Grouping) -> bool:
    """Groups can have the same classes at different times. The group and a clock then give the label together."""
    sample, dataset = grouping.sample, grouping.sample.dataset
    if dataset.subjects is None or dataset.time is None or not _is_a_trait(grouping):
        return False
    progress = pd.Series(dataset.time[sample.rows]).groupby(dataset.series[sample.rows]).rank(pct=True)
    stages = pd.get_dummies(np.ceil(progress * STAGES)).to_numpy(float)
    labels = sample.labels - sample.labels.mean(axis=0)
    return _shifts(grouping, (stages[:, :, None] * labels[:, None, :]).reshape(len(labels), -1))


def _shifts(grouping: Grouping, labels: Matrix) -> bool:
    """Whether the labels differ between its groups by more than the number of people explains."""
    sample, known = grouping.sample, grouping.codes >= 0
    labels, codes = labels[known], grouping.codes[known]
    if subjects := sample.dataset.subjects:
        # One row for each person in each group.
        people = pd.factorize(subjects.codes[sample.rows][known] * len(grouping.sizes) + codes)[0]
        labels, codes = group_means(labels, people), codes[np.unique(people, return_index=True)[1]]
    return share_between(labels, codes, are_numbers=False, level=SITE_LEVEL).at_least > 0


def _gives_the_label(grouping: Grouping) -> bool:
    known = grouping.codes >= 0
    share = share_between(grouping.sample.labels[known], grouping.codes[known], are_numbers=False)
    return share.estimate >= MOST_OF_THE_LABEL


def _in_order_of_the_label(grouping: Grouping) -> Labels:
    """The groups, numbered along the line on which their labels differ most."""
    known = grouping.codes >= 0
    means = group_means(grouping.sample.labels[known], grouping.codes[known])
    places = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[0][:, 0]
    return np.where(known, places.argsort().argsort()[grouping.codes], -1)


def _is_yes_or_no(categories: Sequence[str]) -> bool:
    return {word.casefold() for word in categories} <= {"yes", "no", "true", "false", "y", "n"}
