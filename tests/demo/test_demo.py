import socket

from app import demo
from app.bot import action_log
from app.clones import queries as clones
from app.demo import other_mail
from app.digest import building
from app.flakes import ci, error_groups, list_mails
from app.flakes import queries as flakes
from app.flakes.rules.status import STATUSES
from app.health import report as health
from app.replay import queries as replay
from app.store.repositories import RepositoryIndex
from app.views import queues
from app.worker import lanes


def test_the_demo_shows_every_feature_without_the_network(quick_box, tmp_path, monkeypatch):
    looked_up = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: looked_up.append(address) or [])
    demo.load(quick_box.context, tmp_path)
    while lanes.step(quick_box.context, ("live", "threads", "long")):
        pass

    now = quick_box.context.now()
    with quick_box.store.read() as connection:
        [repository] = RepositoryIndex(connection).by_id.values()
        assert all(queues.counts(connection, repository, now, lambda name: False).values())
        tests = list(flakes.every(connection, repository, now))
        assert {test["status"] for test in tests} == set(STATUSES)
        assert {test["flake_rate"] is None for test in tests} == {True, False}
        assert len(ci.slowdowns(connection, repository, now)) == 1
        assert [group["count"] for group in error_groups.page(connection, repository, now, 0, 50)[0]] == [
            2,
            2,
            1,
        ]
        for offset, group in enumerate(error_groups.page(connection, repository, now, 0, 50)[0]):
            assert error_groups.page(connection, repository, now, offset, 1) == ([group], 3)
        assert {action["status"] for action in action_log.log(connection, repository)} == {"shadow"}
        assert all(
            label["by_maintainers"] for label in replay.latest(connection, repository)["report"]["labels"]
        )
    digest = building.preview(quick_box.context, repository).digest
    assert [item.test for item in digest.broken] == ["tests/test_storage.py::test_truncate_partial_write"]
    threads = quick_box.list()
    assert max(thread["active_at"] for thread in threads)[:10] == now[:10]
    assert all(thread["author"].startswith("example-") for thread in threads)
    assert looked_up == []


def test_the_demo_says_who_since_when_why_and_what_a_release_lacks(quick_box, tmp_path):
    demo.load(quick_box.context, tmp_path)
    [repository], now = quick_box.context.repositories(), quick_box.context.now()
    with quick_box.store.read() as connection:
        tests = list(flakes.every(connection, repository, now))
        [branch] = clones.release_names(connection, repository.id)
        mainline, release = (health.of(connection, repository, now, each) for each in ("", branch))
    for field in ("owners", "onset", "symptom", "only_on", "fails_with", "cause", "likely_flaky"):
        assert any(test[field] for test in tests), field
    assert mainline["broken"]
    assert mainline["flaky"]
    assert "confirmed" in {fix["certainty"] for fix in release["missing_fixes"]}


def test_the_demo_follows_a_ticket_to_its_pull_request(quick_box, tmp_path):
    demo.load(quick_box.context, tmp_path)
    found = quick_box.show(other_mail.KEY)
    closer = quick_box.show(f"{found['repo']}#{found['closed_via']['number']}")
    assert (found["outcome"], closer["title"], closer["state"]) == ("fixed", other_mail.FIX.title, "merged")
    with quick_box.store.read() as connection:
        [repository], now = quick_box.context.repositories(), quick_box.context.now()
        test = flakes.history(connection, repository, found["tests"][0], now)
        jobs = list_mails.jobs(connection, repository, now)
    assert (test["status"], test["bot_sightings"], len(test["discussions"])) == ("fixed", 1, 1)
    assert [job["passed"] is None for job in jobs] == [True, False]
