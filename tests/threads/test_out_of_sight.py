"""What GitHub stops showing to everyone, Triagebox stops showing to strangers."""

import json

import pytest

from app.operations.purge import purge
from app.pipeline import refresh
from app.store import schema
from tests.fake_github.driving import reconcile
from tests.fake_github.fixtures import github, hub, quick_hub  # noqa: F401
from tests.harness import json_lines, run
from tests.store.test_migrations import upgrade
from tests.visitors import PRIVATE, PUBLIC, Site, issue

MARK = "zanzibar"
PAGES = ["", "/threads", "/threads?q=flaky", "/threads.csv", "/threads/2", "/tests", "/queues/labels"]
ROUTES = ["/issues", "/issues/2", "/flakes"]


def with_report(github, box):  # noqa: F811
    site = Site(github, box)
    site.open_to_everyone()
    site.report = github.open_issue(site.public, f"Flaky test_{MARK}", f"test_{MARK} fails now and then")
    github.comment(site.report, f"The {MARK} key is in the log")
    box.work()
    assert {"/threads?q=flaky", "/threads/2", "/issues", "/issues/2", "/flakes"} <= where_shown(site)
    return site


@pytest.fixture
def site(github, hub):  # noqa: F811
    return with_report(github, hub)


@pytest.fixture
def quick_site(github, quick_hub):  # noqa: F811
    return with_report(github, quick_hub)


def where_shown(site):
    stranger = site.stranger()
    return {
        path
        for prefix, paths in ((f"/repos/{PUBLIC}", PAGES), (f"/api/v1/repos/{PUBLIC}", ROUTES))
        for path in paths
        if MARK in stranger.get(prefix + path).text
    }


def move_to_public(site):
    other = site.github.add_repository("example-org/gadgets")
    site.github.install(other)
    moved = site.github.transfer_issue(site.report, other)
    site.box.work()
    return moved


def without_webhooks_a_day_later(site):
    site.github.clock.advance(days=1)
    reconcile(site.box)


def test_an_issue_that_moves_to_a_private_repository_is_the_operators_alone(site):
    site.github.transfer_issue(site.report, site.private)
    site.box.work()
    assert where_shown(site) == set()
    assert site.stranger().get(issue(PUBLIC, 2)).status_code == 404
    assert site.person(public="admin").get(issue(PUBLIC, 2)).status_code == 404
    assert MARK in site.person(private="read").get(issue(PRIVATE, 2)).text

    shown = site.script().get(issue(PUBLIC, 2)).json()
    assert (shown["state"], shown["transferred_to"]) == ("closed", {"repo": PRIVATE, "number": 2})
    assert (len(shown["comments"]), shown.keys()) == (1, site.box.show(f"{PUBLIC}#1").keys())
    assert json_lines(run("show", f"{PUBLIC}#2", "--json", env={"TRIAGEBOX_DATABASE_URL": site.box.url})) == [
        shown
    ]


def test_an_issue_that_moved_before_the_upgrade_is_hidden_with_no_worker(site, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(refresh, "is_out_of_sight", lambda *_: False)
        site.github.edit_comment(site.report.comments[0], "Nothing here")
        site.github.transfer_issue(site.report, site.private)
        site.box.work()
    with site.box.store.write() as connection:
        connection.exec_driver_sql("DROP INDEX ix_events_transfers")
        connection.exec_driver_sql("UPDATE threads SET has_tombstone = false, awaits_purge = false")
        connection.exec_driver_sql("DELETE FROM deliveries")
    assert "/issues" in where_shown(site)
    # Only the migration that finds transfers can run again: the store's other tables are this release's.
    with site.box.store.migration() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0009'")
        upgrade(connection, "0010")
        connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{schema.revisions()[-1]}'")
    assert where_shown(site) == set()
    purge(site.box.context)
    assert site.box.tables_that_hold("key is in the log") == set()


def test_an_issue_that_moves_to_a_public_repository_is_shown_for_as_long_as_that_is_public(site):
    moved = move_to_public(site)
    assert {"/issues", "/issues/2", "/threads/2"} <= where_shown(site)
    site.github.make_private(moved.repo)
    site.box.work()
    assert where_shown(site) == set()
    moved.repo.private = False
    reconcile(site.box)
    assert {"/issues", "/issues/2", "/threads/2"} <= where_shown(site)


def test_the_copy_left_behind_goes_when_the_issue_moves_on_to_a_private_repository(quick_site):
    quick_site.github.transfer_issue(move_to_public(quick_site), quick_site.private)
    quick_site.box.work()
    assert where_shown(quick_site) == set()


def test_the_copies_left_behind_are_erased_when_the_issue_is_deleted(site):
    github = site.github  # noqa: F811
    github.delete_issue(github.transfer_issue(move_to_public(site), site.private))
    site.box.work()
    assert MARK not in json.dumps([site.box.show(f"{PUBLIC}#2"), *site.box.everything()])
    purge(site.box.context)
    assert site.box.tables_that_hold(MARK) == set()


@pytest.mark.parametrize("answer", [301, 404, 451])
def test_a_sync_finds_an_issue_that_has_gone_out_of_sight(quick_site, answer):
    github = quick_site.github  # noqa: F811
    github.hooks.target = lambda *_: None
    to = quick_site.private if answer == 301 else github.add_repository("example-org/cellar", private=True)
    github.transfer_issue(quick_site.report, to)
    if answer == 451:
        github.fail("GET", "/issues/2$", 451, message="Unavailable For Legal Reasons")
    without_webhooks_a_day_later(quick_site)
    assert where_shown(quick_site) == set()
    assert quick_site.stranger().get(issue(PUBLIC, 1)).status_code == 200


def test_an_issue_that_github_shows_again_is_back(quick_site):
    quick_site.report.moved_to = quick_site.github.open_issue(
        quick_site.github.add_repository("example-org/cellar", private=True)
    )
    without_webhooks_a_day_later(quick_site)
    assert where_shown(quick_site) == set()
    quick_site.report.moved_to = None
    without_webhooks_a_day_later(quick_site)
    assert {"/issues", "/issues/2", "/flakes"} <= where_shown(quick_site)


@pytest.mark.parametrize(
    ("status", "message"),
    [(404, "Not Found"), (451, "Repository access blocked"), (403, "Repository access blocked")],
)
def test_a_repository_that_github_withholds_is_closed_until_it_answers_again(site, status, message):
    site.github.fail("GET", f"/repositories/{site.public.id}$", status, message=message, times=2)
    for _ in range(2):
        reconcile(site.box)
        assert (where_shown(site), site.stranger().get(issue(PUBLIC)).status_code) == (set(), 401)
    assert MARK in site.script().get(issue(PUBLIC, 2)).text
    reconcile(site.box)
    assert "/issues" in where_shown(site)


def test_a_passing_fault_closes_no_repository(quick_site):
    quick_site.github.fail("GET", f"/repositories/{quick_site.public.id}$", 502, times=3)
    reconcile(quick_site.box)
    assert "/issues" in where_shown(quick_site)


def test_the_sync_command_closes_a_repository_that_its_token_no_longer_sees(quick_site):
    github = quick_site.github  # noqa: F811
    quick_site.public.private, quick_site.public.roles = True, {}
    settings = github.settings(app=False, token=True) | {"database_url": quick_site.box.url}
    failed = run("sync", PUBLIC, env={f"TRIAGEBOX_{name.upper()}": value for name, value in settings.items()})
    assert (failed.exit_code != 0, where_shown(quick_site)) == (True, set())


def test_a_deleted_repository_is_closed(quick_site):
    with quick_site.github.busy():
        quick_site.github.announce("repository", "deleted", quick_site.public)
    quick_site.github.repositories.remove(quick_site.public)
    quick_site.box.work()
    assert where_shown(quick_site) == set()


def test_a_repository_that_is_no_longer_watched_is_closed_as_it_could_turn_private_unseen(site):
    site.github.deselect(site.public)
    site.box.work()
    assert where_shown(site) == set()
    site.github.install(site.public)
    site.box.work()
    assert "/issues" in where_shown(site)


def test_a_public_repository_that_takes_the_private_ones_name_does_not_bring_the_issue_back(quick_site):
    github = quick_site.github  # noqa: F811
    github.transfer_issue(quick_site.report, quick_site.private)
    github.clock.advance(days=1)
    github.rename(quick_site.private, "example-org/vault-archive")
    quick_site.box.work()
    github.clock.advance(days=1)
    github.install(github.add_repository(PRIVATE))
    quick_site.box.work()
    assert quick_site.repository(PRIVATE).private is False
    assert where_shown(quick_site) == set()


def test_sync_finds_that_a_destination_without_the_app_has_turned_private(quick_site):
    other = quick_site.github.add_repository("example-org/gadgets")
    quick_site.github.transfer_issue(quick_site.report, other)
    without_webhooks_a_day_later(quick_site)
    assert "/issues/2" in where_shown(quick_site)
    other.private = True
    without_webhooks_a_day_later(quick_site)
    assert where_shown(quick_site) == set()


def test_a_new_title_at_the_new_place_erases_nothing_that_was_left_behind(quick_site):
    quick_site.github.edit(move_to_public(quick_site), title="Flaky resize")
    quick_site.box.work()
    purge(quick_site.box.context)
    left = quick_site.box.show(f"{PUBLIC}#2")
    assert MARK in left["body"] and MARK in left["comments"][0]["body"]
