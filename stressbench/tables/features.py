"""Choose a table's feature columns, and read them as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from stressbench.datasets.dataset import Coded, Column
from stressbench.errors import UserError, under
from stressbench.settings import Cell
from stressbench.tables import cells, likert, roles
from stressbench.tables.names import matching, plain
from stressbench.tables.raw import RawTable


@dataclass
class Features:
    columns: list[Column] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def by_column(table: RawTable, values: Mapping[str, Sequence[Cell]], key: str) -> dict[str, Sequence[Cell]]:
    """Expand the patterns among the keys of a setting that is given column by column."""
    expanded: dict[str, Sequence[Cell]] = {}
    for pattern, listed in values.items():
        with under(key, pattern):
            expanded |= dict.fromkeys(matching([pattern], list(table.frame)), listed)
    return expanded


def read_features(
    table: RawTable,
    subjects: Coded | None,
    wanted: Sequence[str] | None,
    dropped: Sequence[str],
    ordinal: Mapping[str, Sequence[Cell]],
) -> Features:
    # Naming a column in full says that it is a measurement, whatever it looks like.
    confirmed = {plain(name) for name in wanted or ()}
    orders = by_column(table, ordinal, "ordinal")
    found = Features()
    for name in _candidates(table, wanted, dropped):
        reason = table.left_out.get(name)
        if reason is None and plain(name) not in confirmed:
            reason = roles.why_never_a_feature(table, name)
        if reason is not None:
            found.left_out[name] = reason
            continue
        for column in _read_column(table, name, orders.get(name), found.notes):
            if reason := roles.why_useless(column):
                found.left_out[column.name] = reason
            else:
                found.columns.append(column)
    if not found.columns:
        reasons = "".join(f" {name!r} is {reason}." for name, reason in found.left_out.items())
        raise UserError(f"no column is left to learn from.{reasons} Check `features` and `drop`.")
    doubtful = [column for column in found.columns if plain(column.name) not in confirmed]
    roles.refuse_clocks(table, doubtful, subjects.codes if subjects else None)
    return found


def _candidates(table: RawTable, wanted: Sequence[str] | None, dropped: Sequence[str]) -> list[str]:
    names = list(table.frame)
    declared = {table.target: "target", table.subject: "subject", table.time: "time"}
    for name, role in declared.items():
        if name is not None and plain(name) in map(plain, wanted or ()):
            raise UserError(f"{name!r} is the {role}, so it cannot be a feature. Remove it.", at=("features",))
    with under("features"):
        kept = names if wanted is None else matching(wanted, names)
    with under("drop"):
        unwanted = {*matching(dropped, names), *declared}
    return [name for name in kept if name not in unwanted]


def _read_column(table: RawTable, name: str, order: Sequence[Cell] | None, notes: list[str]) -> list[Column]:
    if order is not None:
        with under("ordinal", name):
            ranks = {plain(word): rank for rank, word in enumerate(order)}
            return [Column(name, cells.as_ranks(table.frame[name], order, table.place), ranks=ranks)]
    column = cells.as_column(table.frame[name], table.place)
    if name in table.worded:
        return [Column(name, column.values, questionnaire=table.worded[name])]
    if ranked := likert.as_likert(column):
        notes.append(f"Read {name!r} as ranked answers.")
        return [ranked]
    if choices := likert.as_choices(column):
        notes.append(f"Read {name!r} as lists of {len(choices)} choices.")
        return choices
    if (infinite := np.isinf(column.values)).any():
        notes.append(f"Read {infinite.sum():,} infinite values in {name!r} as missing.")
        return [Column(name, np.where(infinite, np.nan, column.values))]
    return [column]
