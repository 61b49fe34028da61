from app.auth import credentials
from tests.fake_github.driving import access_to, installed, reconcile, repository_of
from tests.harness import Box


def test_an_install_gives_access_and_tells_the_bots_login(github, hub):
    repo = installed(github, hub, private=True)
    access = access_to(hub, repo)
    assert access.may_write
    assert access.client.get(access.path)["full_name"] == repo.name
    assert repository_of(hub, repo).private
    assert credentials.known_bot_login(hub.context) == github.bot


def test_a_suspended_installation_gives_no_access_until_it_is_resumed(github, hub):
    repo = installed(github, hub)
    github.suspend(repo.installation)
    missed = github.open_issue(repo, "Opened while suspended")
    hub.work()
    assert access_to(hub, repo) is None
    github.suspend(repo.installation, False)
    hub.work()
    assert access_to(hub, repo).may_write
    assert hub.show(missed.name)["title"] == "Opened while suspended"


def test_removal_ends_access_and_keeps_what_was_read(github, hub):
    one, other = installed(github, hub), installed(github, hub, "example-org/gadgets")
    issue = github.open_issue(one)
    github.deselect(one)
    hub.work()
    assert access_to(hub, one) is None
    assert access_to(hub, other).may_write
    github.uninstall(other.installation)
    hub.work()
    assert access_to(hub, other) is None
    assert hub.show(issue.name)


def test_after_removal_the_plain_token_only_reads(github, tmp_path):
    with Box(f"sqlite:///{tmp_path}/both.db", github.clock, **github.settings(token=True)) as box:
        github.hooks.target = box.receive
        repo = installed(github, box)
        assert access_to(box, repo).may_write
        github.uninstall(repo.installation)
        box.work()
        assert not access_to(box, repo).may_write


def test_late_deliveries_change_nothing_that_github_does_not_confirm(github, quick_hub):
    kept, dropped = installed(github, quick_hub), installed(github, quick_hub, "example-org/gadgets")
    github.open_issue(dropped)
    github.suspend(kept.installation)
    github.suspend(kept.installation, False)
    github.deselect(dropped)
    quick_hub.work()
    for attempt in reversed(github.hooks.attempts):
        quick_hub.deliver(attempt.name, attempt.payload)
        assert access_to(quick_hub, kept).may_write
        assert access_to(quick_hub, dropped) is None


def test_the_schedule_finds_what_no_delivery_told(github, quick_hub):
    github.hooks.target, github.max_page_size = lambda *_: None, 2
    repos = [github.add_repository(f"example-org/widgets-{n}") for n in range(5)]
    installation = github.install(*repos)
    reconcile(quick_hub)
    assert all(access_to(quick_hub, repo).may_write for repo in repos)
    github.deselect(repos[0])
    reconcile(quick_hub)
    assert [access_to(quick_hub, repo) is None for repo in repos] == [True, False, False, False, False]
    github.uninstall(installation)
    reconcile(quick_hub)
    assert access_to(quick_hub, repos[1]) is None


def test_any_delivery_makes_up_for_a_missed_install(github, quick_hub):
    repo, github.hooks.down = github.add_repository(), True
    old = github.open_issue(repo, "From before")
    github.install(repo)
    github.hooks.down = False
    github.open_issue(repo)
    quick_hub.work()
    assert quick_hub.show(old.name)["title"] == "From before"


def test_a_repository_stays_one_through_a_rename_and_a_transfer(github, hub):
    repo = installed(github, hub)
    installed(github, hub, "other-org/tools")
    github.open_issue(repo, "The first")
    home = repository_of(hub, repo).id
    for name in ("example-org/gadgets", "other-org/gadgets"):
        github.rename(repo, name)
        hub.work()
        assert (repository_of(hub, repo).id, repository_of(hub, repo).name) == (home, name)
    assert hub.show("example-org/widgets#1")["repo"] == "other-org/gadgets"
    access = access_to(hub, repo)
    assert access.client.post(f"{access.path}/issues/1/comments", {"body": "Hello"})


def test_a_new_repository_under_an_old_name_is_another(github, quick_hub):
    github.hooks.target = lambda *_: None
    first = github.add_repository()
    github.install(first)
    github.open_issue(first, "In the first")
    reconcile(quick_hub)
    github.rename(first, "example-org/gadgets")
    second = github.add_repository()
    github.install(second)
    github.open_issue(second, "In the second")
    reconcile(quick_hub)
    assert quick_hub.show("example-org/gadgets#1")["title"] == "In the first"
    assert quick_hub.show("example-org/widgets#1")["title"] == "In the second"
