"""Choose a table's feature columns, and read them as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from stressbench.errors import UserError, under
from stressbench.settings import Cell
from stressbench.tables import cells, roles
from stressbench.tables.columns import Column
from stressbench.tables.copies import EqualRows
from stressbench.tables.decoders import Categories, Choice, Decoder, Numbers, Ranks
from stressbench.tables.likert import likert_ranks, listed_choices
from stressbench.tables.names import matching, plain
from stressbench.tables.raw import RawTable
from stressbench.tables.times import calendar_seconds, holds_dates

MOST_CATEGORIES = 200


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
            reason = roles.why_never_a_feature(table.frame[name])
        if reason is not None:
            found.left_out[name] = reason
            continue
        for column in _read_column(table, name, orders.get(name), found.notes):
            if reason := _why_useless(column):
                found.left_out[column.name] = reason
            else:
                found.columns.append(column)
    if not found.columns:
        reasons = "".join(f" {name!r} is {reason}." for name, reason in found.left_out.items())
        raise UserError(f"no column is left to learn from.{reasons} Check `features` and `drop`.")
    for column in [own for own in found.columns if plain(own.name) not in confirmed and _hides_copies(own, found)]:
        found.columns.remove(column)
        found.left_out[column.name] = roles.ROW_NUMBER
    return found


def read_covariate(table: RawTable, name: str, ordinal: Mapping[str, Sequence[Cell]]) -> Column:
    """Any column will do: words are categories, and so are numbers with a word among them."""
    written = table.frame[name]
    if order := by_column(table, ordinal, "ordinal").get(name):
        return _read_column(table, name, order, [])[0]
    if holds_dates(written):
        return Column(name, calendar_seconds(written))
    numbers, stray = cells.parse_numbers(written)
    return Column.of_names(name, cells.as_coded(written)) if stray.any() else Column(name, numbers)


def _why_useless(column: Column) -> str | None:
    lowest, highest = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    if np.isnan(lowest):
        return "empty"
    if lowest == highest:
        return "constant"
    if len(column.categories or ()) > min(MOST_CATEGORIES, max(10, len(column.values) / 2)):
        return "free text"
    return None


def _hides_copies(column: Column, found: Features) -> bool:
    """Whole numbers that differ in every row, even in rows that are copies otherwise, only number the records."""
    values = column.values
    if values[0] % 1 or len(found.columns) < 2 or (values % 1).any() or len(pd.unique(values)) < len(values):
        return False
    return EqualRows([other for other in found.columns if other is not column]).exceed_chance


def _candidates(table: RawTable, wanted: Sequence[str] | None, dropped: Sequence[str]) -> list[str]:
    names = list(table.frame)
    declared = {table.target: "target", table.subject: "subject", table.time: "time", table.visit: "visit"}
    declared |= dict.fromkeys(table.covariates, "covariate")
    for name, role in declared.items():
        if name is not None and plain(name) in map(plain, wanted or ()):
            raise UserError(
                f"{name!r} is {'a' if role == 'covariate' else 'the'} {role}, so it cannot be a feature. Remove it.",
                at=("features",),
            )
    with under("features"):
        kept = names if wanted is None else matching(wanted, names)
    with under("drop"):
        unwanted = {*matching(dropped, names), *declared}
    return [name for name in kept if name not in unwanted]


def _read_column(table: RawTable, name: str, order: Sequence[Cell] | None, notes: list[str]) -> list[Column]:
    written = table.frame[name]
    if order is not None:
        with under("ordinal", name):
            return [Column(name, (ranks := Ranks.in_order(order)).decode(written, table.place), ranks)]
    columns = []
    for decoder in [table.decoders[name]] if name in table.decoders else _choose_decoders(written, table, notes):
        column = Column(name, decoder.decode(written, table.place), decoder, unit=table.units.get(name))
        if isinstance(decoder, Choice):
            column = replace(column, name=f"{name}={decoder.choice}", choice_of=name)
        columns.append(column)
    return columns


def _choose_decoders(written: pd.Series, table: RawTable, notes: list[str]) -> Sequence[Decoder]:
    """One for each feature that the column becomes."""
    if (numbers := cells.as_numbers(written, table.place)) is not None:
        if infinite := np.isinf(numbers).sum():
            notes.append(f"Read {infinite:,} infinite values in {written.name!r} as missing.")
        return [Numbers()]
    coded = cells.as_coded(written)
    categories = tuple(map(str, coded.names))
    if ranks := likert_ranks(categories, has_gaps=coded.codes.min() < 0):
        notes.append(f"Read {written.name!r} as ranked answers.")
        return [ranks]
    if choices := listed_choices(categories):
        notes.append(f"Read {written.name!r} as lists of {len(choices)} choices.")
    return choices or [Categories(categories)]
