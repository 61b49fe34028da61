import pytest

from app import times
from app.bot import brakes, send
from app.bot.rules import budget
from app.deliveries import processing
from tests.bot.project import LIVE, flaky
from tests.examples import ADMIN


def most_within(writes, seconds):
    moments = [times.to_datetime(write.at).timestamp() for write in writes]
    return max(sum(start <= at < start + seconds for at in moments) for start in moments)


def work_for(project, minutes):
    """Send whatever may go at each moment, as a worker that never rests would."""
    for _ in range(minutes):
        project.github.clock.advance(minutes=1)
        while send.send_some(project.context):
            project.github.clock.advance(seconds=1)


@pytest.mark.slow
def test_a_storm_of_500_issues_stays_inside_the_budget(live, github):
    live.configure(LIVE + "limits: {writes_per_hour: 70}")
    github.pace = 0.1
    for wave in range(25):
        for number in range(wave * 20, wave * 20 + 20):
            github.open_issue(live.repo, *flaky(f"tests/test_part{number}.py::test_case{number}"))
        while processing.process(live.context):
            pass
        work_for(live, 1)
    status = live.status()
    assert 0 < len(github.writes) <= 40
    assert status["brake"]["held"] + len(github.writes) >= 500

    with live.box.store.write() as connection:
        brakes.release(connection, live.repository.id, ADMIN, github.now(), send_held=True)
    github.hooks.down = True
    work_for(live, 36)
    assert len(github.writes) > 70
    assert most_within(github.writes, 3600) == 70
    assert most_within(github.writes, 60) == budget.ACCOUNT_PER_MINUTE
    assert most_within(github.writes, 1) == 1
    assert github.limits.refusals == 0
