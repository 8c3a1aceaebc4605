import datetime as dt

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from xlscore.host.transpose import columns_of
from xlscore.table.block import encode
from xlscore.table.cells import CellError

OTHERS = [None, "", " ", "007", "3", "own", True, 4, dt.datetime(2024, 2, 29), CellError("#N/A")]
STRETCHES = st.tuples(st.floats() | st.sampled_from(OTHERS), st.sampled_from([1, 2, 499, 500]))


def contents(cells):
    return [cells.cell(row) for row in range(len(cells.numbers))]


@given(st.lists(STRETCHES, min_size=1, max_size=5))
def test_a_column_holds_what_the_plain_reader_finds(stretches):
    values = [value for value, length in stretches for _ in range(length)]
    assert contents(columns_of([("id", value) for value in values], [1])[1]) == contents(encode(values))


def test_a_column_may_have_more_values_than_a_byte_can_number():
    values = [None if i % 7 == 0 else i / 3 for i in range(2000)]
    np.testing.assert_array_equal(
        columns_of([[value] for value in values], [0])[0].numbers, np.array(values, float)
    )
