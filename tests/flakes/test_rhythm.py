from app.flakes.rules.rhythm import has_gone_quiet

DAILY = [f"2024-05-{day:02}" for day in range(1, 32)]
MONTHLY = [f"2024-{month:02}-28T10:00:00Z" for month in range(1, 6)]


def test_the_same_silence_is_long_for_one_test_and_usual_for_another():
    assert has_gone_quiet(DAILY, "2024-07-01")
    assert not has_gone_quiet(MONTHLY, "2024-07-01")
    assert has_gone_quiet(MONTHLY, "2024-12-01")


def test_a_holiday_is_no_silence():
    assert not has_gone_quiet(DAILY, "2024-06-10")


def test_one_burst_is_no_rhythm():
    burst = [f"2024-05-01T{hour:02}:00:00Z" for hour in range(20)]
    assert not has_gone_quiet(burst, "2024-07-01")
    assert has_gone_quiet(burst, "2024-09-01")


def test_only_earlier_sightings_count():
    assert not has_gone_quiet(DAILY, "2024-01-01")
    assert has_gone_quiet([*DAILY, "2025-01-01"], "2024-07-01")
