from app.evaluation import flakes
from app.store.repositories import RepositoryIndex
from tests.examples import NAME, opened


def test_an_issue_on_another_test_s_page_is_a_miss(quick_box):
    titles = {
        1: "WidgetTest.testSpin is flaky",
        2: "WidgetTest.testStop is flaky",
        3: "The build is flaky",
        4: "Rename WidgetTest",
    }
    rows = [
        {"number": n, "title": title, "body": "", "gold": {"flaky-test": None}} for n, title in titles.items()
    ]
    found = list(flakes.cases(rows))
    assert [case.number for case in found] == [1, 2]
    quick_box.take(opened(1, 0, titles[1]), opened(2, 1, "GearTest.testStop is flaky"))
    with quick_box.store.read() as connection:
        repository = RepositoryIndex(connection).find(NAME)
        assert flakes.misses(connection, repository, quick_box.context.now(), found) == found[1:]
