"""Say in a few lines what was read."""

from collections import defaultdict

from stressbench.datasets.dataset import Dataset
from stressbench.errors import counted, listed


def describe(dataset: Dataset) -> list[str]:
    people = f"{len(dataset.subjects.names):,} subjects" if dataset.subjects else "no subject column"
    lines = [
        f"Read {dataset.about.name}: {len(dataset):,} rows, {people}, {counted(len(dataset.columns), 'feature')}.",
        dataset.target.describe(dataset.labels),
    ]
    if text := [column.name for column in dataset.columns if column.categories]:
        lines.append(f"Encoded as categories: {listed(text)}.")
    by_reason = defaultdict(list)
    for name, reason in dataset.left_out.items():
        by_reason[reason].append(name)
    lines += [f"Left out as {reason}: {listed(names)}." for reason, names in by_reason.items()]
    return [*lines, *dataset.notes]
