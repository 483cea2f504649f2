from pathlib import Path

import pytest

from stressbench.errors import UserError
from tests.wrists import load_study, windows_of, write_study

STAMPED = "".join(f"2022-04-25T11:{second // 60:02}:{second % 60:02};1000\n" for second in range(100))
FILES = {
    "EDA.csv": ("1711026000\n4\n" + "0.412\n" * 400, {}),
    "list.txt": ("812\n790\n" * 100, {}),
    "polar.txt": ("Phone timestamp;RR-interval [ms]\n" + STAMPED, {}),
    "table.csv": ("t;rr\n" + STAMPED, {"columns": {"time": "t", "ibi": "rr"}}),
}


def refusal(name, damage):
    text, keys = FILES[name]
    rows = text.splitlines(keepends=True)
    Path(name).write_text("".join([*rows[:70], damage, *rows[70:]]))
    with pytest.raises(UserError) as raised:
        windows_of(name, **keys)
    return str(raised.value)


@pytest.mark.parametrize("name", FILES)
def test_a_zero_filled_stretch_is_refused_with_its_row(name):
    message = refusal(name, "\0" * 9000)
    assert f"{name}, row 71: the file is filled with zero bytes" in message
    assert len(message) < 200


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("junk", ["junk", "it's", "\\x"])
def test_a_long_damaged_cell_is_quoted_briefly(name, junk):
    message = refusal(name, junk * 3000)
    assert name in message
    assert len(message) < 250


def test_a_damaged_sheet_is_quoted_briefly():
    write_study().rename(columns={"end": "junk" * 3000}).to_csv("phases.csv", index=False)
    with pytest.raises(UserError, match=r"no column 'end', only .{,120} It needs subject"):
        load_study()
