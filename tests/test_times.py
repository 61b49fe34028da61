from datetime import timedelta

import pytest

from app import times


@pytest.mark.parametrize(
    ("time", "weeks", "expected"),
    [
        ("2024-03-01", -1, "2024-02-23T00:00:00Z"),
        ("0001-01-02", -1, "0001-01-01T00:00:00Z"),
        ("9999-12-30", 1, "9999-12-31T23:59:59Z"),
    ],
)
def test_a_shifted_time_stays_inside_the_calendar(time, weeks, expected):
    assert times.shifted(time, timedelta(weeks=weeks)) == expected
