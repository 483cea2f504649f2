"""Numbers as people write them: 72,5 and 1 234.5 and 12%."""

import re

import pandas as pd

from stressbench.errors import UserError

_GROUPS = r"[1-9]\d{0,2}(?:MARK\d{3})+"


def _written_with(decimal: str, thousands: str) -> str:
    whole = rf"(?:\d+|{_GROUPS.replace('MARK', f'[{thousands} ]')})"
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


_NUMBER = {".": _written_with(".", ","), ",": _written_with(",", ".")}
_PROBED_CELLS = 2000


def _bare(cells: pd.Series) -> pd.Series:
    """Without the spaces, signs and marks that do not change a number."""
    text = cells.str.strip().str.replace("−", "-").str.replace(r"^'|\s*%$", "", regex=True)
    return text.str.replace("[\u00a0\u202f\u2019']", " ", regex=True)


def is_number(cell: object) -> bool:
    return any(re.fullmatch(pattern, str(cell).strip()) for pattern in _NUMBER.values())


def looks_numeric(cells: pd.Series) -> bool:
    probe = _bare(cells.dropna().head(_PROBED_CELLS))
    return bool(probe.str.fullmatch("|".join(_NUMBER.values())).sum() > probe.str.contains(r"\d").sum() / 2)


def decimal_marks(cells: pd.Series) -> set[str]:
    """The marks that some cell can only be using as a decimal mark."""
    text = _bare(cells.dropna())
    point, comma = (text.str.fullmatch(_NUMBER[mark]) for mark in ".,")
    return {mark for mark, only in [(".", point & ~comma), (",", comma & ~point)] if only.any()}


def to_plain_numbers(cells: pd.Series, marks_in_file: set[str], file: str) -> pd.Series:
    """Rewrite a column's numbers the way Python reads them. Other cells stay as they are."""
    text = _bare(cells)
    plain = {
        mark: text.str.replace(f"[{other} ]", "", regex=True).str.replace(mark, ".") for mark, other in [".,", ",."]
    }
    fits = {mark: text.str.fullmatch(_NUMBER[mark]) for mark in ".,"}
    # Only the rest of the column, or else of the file, can tell whether 1,234 is about one or a thousand.
    twofold = fits["."] & fits[","] & (plain["."] != plain[","])
    marks = decimal_marks(cells) or marks_in_file
    if len(marks) != 1 and (doubtful := twofold & (text.str.contains(",") | bool(marks))).any():
        raise UserError(
            f"{file}, row {cells.index[doubtful][0]}: {cells[doubtful].iloc[0]!r} in column {cells.name!r} could "
            "have a decimal mark or a thousands separator. Save the file with decimal points and no separators."
        )
    first, second = ",." if marks == {","} else ".,"
    rewritten = plain[first].where(fits[first], plain[second].where(fits[second], cells))
    # Where every cell is a number, it is one: ids and labels then equal those of the clean file.
    return pd.to_numeric(rewritten) if (fits["."] | fits[","] | cells.isna()).all() else rewritten
