import pytest

from app.events import Repo
from app.roles import Role
from tests.examples import DAY, NAME, closed, merged, opened, pull
from tests.web.dashboard.test_pages import TEST, flaky

OTHER = Repo("example-org/skunkworks")


@pytest.mark.parametrize("path", [f"/test?name={TEST}", "/slowdowns", "/health?as_of=2024-03-02"])
def test_a_fix_in_a_repository_that_the_viewer_may_not_read_is_not_named(quick_box, visit, path):
    quick_box.take(
        flaky(1),
        opened(2, 0, "Performance regression: startup is 3x slower", "It got much slower since the upgrade."),
        pull(8, 5 * DAY, "Mend both", f"Fixes {NAME}#1. Fixes {NAME}#2.", repo=OTHER),
        merged(8, 6 * DAY, repo=OTHER),
        *(closed(number, 6 * DAY) for number in (1, 2)),
    )
    assert OTHER.name in visit(quick_box, operator=True).get(path).text.partition("<main")[2]
    answer = visit(quick_box, Role.READ).get(path)
    assert answer.status_code == 200 and OTHER.name not in answer.text
