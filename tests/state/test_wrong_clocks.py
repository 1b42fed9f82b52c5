"""What expires, when some dates are wrong."""

from datetime import date, timedelta

import pytest

from resolvers.cameras.ages import ages
from state.daily import DailyFiles

TODAY = date(2027, 3, 10)
TO_1970 = (date(1970, 1, 1) - TODAY).days


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ([0, 1, 2, 3], [1, 2, 3]),
        ([0, 7, 14, 21], [7, 14, 21]),
        ([0, 1, 2, 400, 2, 9000, 2, TO_1970, 2], [0, 1, 2, 400, 2, 9000, 2, TO_1970, 2]),
        ([0, 9000, 0, TO_1970, 1, 2, 3], [1, 2, 3]),
        ([0, 1, 2, -400, -399, -398, -397], [-399, -398, -397]),
    ],
)
def test_only_days_that_follow_on_another_count(tmp_path, written, kept):
    files = DailyFiles(tmp_path, ".log", 2, 10**6)
    for day in written:
        files.prune(part := files.part_for(TODAY + timedelta(day)))
        part.path.touch()
    assert [(part.day - TODAY).days for part in files.parts()] == kept


@pytest.mark.parametrize(
    ("starts", "now", "expected"),
    [
        ([991, 997, 998], 1000, [9, 3, 2]),
        ([994, 999], 9000, [5, 0]),  # the clock is far ahead
        ([994, 999], 0, [5, 0]),  # or in 1970
        ([994, 999], 997, [3, 0]),
        ([1, 3, 994, 999], 3, [2, 0, 7, 2]),  # and has been for a while
        ([], 5, []),
    ],
)
def test_recordings_age_by_the_gaps_that_can_be_believed(starts, now, expected):
    assert ages(starts, now, retention=7) == expected
