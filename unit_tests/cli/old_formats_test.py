"""Files of formats that no command restarts from. Every later release must still read them."""

from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize(
    "name, dataset, count, total",
    [
        ("cli/data/grid_1.h5", "/u", 12, 66),
        ("cli/data/sweep_1.h5", "/orbit", 6, 0.5 + 0.5 + 0.75 + 0.5625 + 1 + 0),
        ("cli/data/escape_time_1.h5", "/count", 6, 32),
        ("statistics/data/format_1.h5", '/a "b" <c>/mean', 2, 2.5 + 8.5),
    ],
)
def test_a_file_of_version_1_reads(keel, name, dataset, count, total):
    (row,) = (row for row in keel.json("stats", TESTS / name) if row["dataset"] == dataset)
    assert (row["count"], row["sum"]) == (count, total)
