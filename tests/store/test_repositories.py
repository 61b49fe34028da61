from itertools import permutations

import pytest

from app.events import Repo, Trust
from app.store.repositories import RepositoryIndex
from tests.examples import at, comment, issue_json, opened, payload, repository_json
from tests.harness import Box


def names(box):
    return [(thread["repo"], thread["number"]) for thread in box.list()]


def from_github(box, number, name, id, **fields):
    issue = issue_json(number, name=name, created=number)
    box.deliver("issues", payload("opened", issue=issue, repository=repository_json(name, id, **fields)))


@pytest.mark.parametrize("order", [1, -1])
def test_a_graduated_project_is_one_repository_under_its_latest_name(box, order):
    for event in [
        opened(1, 0, repo=Repo("apache/incubator-example")),
        comment(1, 5, "hi", repo=Repo("Apache/Example")),
    ][::order]:
        box.take(event)
    assert names(box) == [("Apache/Example", 1)]
    assert len(box.show("apache/incubator-example#1")["comments"]) == 1


def test_githubs_name_beats_a_later_mail(box):
    from_github(box, 1, "apache/example", 5)
    box.take(opened(2, 999, repo=Repo("apache/incubator-example")))
    assert names(box) == [("apache/example", 1), ("apache/example", 2)]


def test_different_github_ids_never_merge(box):
    from_github(box, 1, "apache/incubator-example", 5)
    from_github(box, 1, "apache/example", 6)
    from_github(box, 2, "apache/example", 7)
    assert names(box) == [("apache/example", 1), ("apache/example", 2), ("apache/incubator-example", 1)]
    assert box.show("apache/incubator-example#1")["repo"] == "apache/incubator-example"


def test_a_rename_joins_what_mail_knew_under_each_name_in_any_order(new_database):
    renamed = repository_json("acme/new", 5, updated_at="2024-03-02T00:00:00Z")
    steps = [
        lambda box: box.take(opened(1, repo=Repo("acme/old")), comment(1, 5, "both", repo=Repo("acme/old"))),
        lambda box: box.take(
            comment(1, 5, "both", repo=Repo("acme/new")),
            opened(2, body="Like acme/old#1", repo=Repo("acme/new")),
        ),
        lambda box: box.deliver(
            "repository",
            payload("renamed", repository=renamed, changes={"repository": {"name": {"from": "old"}}}),
        ),
    ]
    for order in permutations(steps):
        with Box(new_database()) as box:
            for step in order:
                step(box)
            assert names(box) == [("acme/new", 1), ("acme/new", 2)]
            assert [found["body"] for found in box.show("acme/old#1")["comments"]] == ["both"]
            assert {link["repo"] for link in box.show("acme/new#2")["links"]} == {"acme/new"}


def test_polled_mail_enters_no_private_repository(box):
    box.take(comment(1, 5, "forged", trust=Trust.POLLED), opened(2, trust=Trust.POLLED))
    from_github(box, 1, "example-org/widgets", 5, private=True)
    assert [(thread["number"], thread["comment_count"]) for thread in box.list()] == [(1, 0)]


def test_turning_private_holds_at_once_and_only_a_later_word_undoes_it(box):
    def is_private():
        with box.store.read() as connection:
            return RepositoryIndex(connection).find("acme/gears").private

    from_github(box, 50, "acme/gears", 5)
    box.deliver(
        "repository",
        payload("privatized", repository=repository_json("acme/gears", 5, True, updated_at=at(1))),
    )
    from_github(box, 40, "acme/gears", 5)
    assert is_private()
    from_github(box, 60, "acme/gears", 5)
    assert not is_private()
