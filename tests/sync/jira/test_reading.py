"""Syncing from a fake Jira of each kind."""

import threading

import pytest

from app import tasks
from app.bot import configuration
from app.config import Jira
from app.flakes.ci_results import repository_named
from app.operations import freshness
from app.sync.jira import projects
from tests import example_jira as example
from tests.example_jira import REPO, comment, edit, ticket
from tests.examples import ADMIN
from tests.harness import Box, Clock, json_lines, run, start
from tests.sources.example_mail import URL, mbox
from tests.sync.jira import fake_jira
from tests.sync.jira.fake_jira import TOKEN, USER, Refusal

KEYS = [f"SHOP-{number}" for number in range(1, 11)]
SECRET = {"security": {"name": "Security team"}}


@pytest.fixture(params=["server", "cloud"])
def jira(request, _own_settings, monkeypatch):
    with fake_jira.running(is_cloud=request.param == "cloud") as running:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("TRIAGEBOX_JIRA_URL", running.url)
        monkeypatch.setenv("TRIAGEBOX_JIRA_TOKEN", f"{TOKEN}\n")
        monkeypatch.setenv("TRIAGEBOX_JIRA_USER", USER if running.is_cloud else "")
        running.add(*map(ticket, KEYS))
        yield running


class Project:
    def __init__(self, box):
        self.box, self.repository = box, repository_named(box.context, REPO)
        self.name("SHOP")

    def name(self, *keys):
        update = {"jira": Jira(projects=keys)}
        configuration.change_settings(
            self.box.context, self.repository, lambda c: c.model_copy(update=update), ADMIN
        )

    def allow_token(self, allowed=True):
        with self.box.store.write() as connection:
            projects.allow_token(
                connection, self.box.context.settings, self.repository.id, ["SHOP"], allowed=allowed
            )

    def sync(self, **later):
        """What a worker does by itself, a quarter of an hour later."""
        self.box.clock.advance(**later or {"minutes": 15})
        self.box.work()
        return self.keys()

    def keys(self):
        return [each["key"] for each in self.box.list() if each["key"]]

    def bodies(self, key):
        return [each["body"] for each in self.box.show(key)["comments"]]

    @property
    def status(self):
        with self.box.store.read() as connection:
            return projects.statuses(
                connection, self.box.context.settings, self.repository, self.box.context.now()
            )[0]


@pytest.fixture
def project(jira, tmp_path):
    """Its clock starts at noon on 1 June."""
    with Box(f"sqlite:///{tmp_path}/jira.db", Clock()) as box:
        box.run_tasks("reads", "jira-projects")
        yield Project(box)


def fetched(jira):
    paths, jira.requests = [path for path, _ in jira.requests], []
    return [path.partition("/")[2] for path in paths if path.count("/") == 1 and path.startswith("issue/")]


def test_a_project_is_read_whole_from_short_pages_and_as_a_stranger(
    jira, new_database, tmp_path, monkeypatch
):
    (tmp_path / "netrc").write_text(f"default login {USER} password {TOKEN}")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    comments = [comment(n, "ben", f"03-02 08:00:0{n}", f"Comment {n}") for n in range(1, 8)]
    labels = [edit("ben", f"03-03 08:00:0{n}", labels=("", f"label{n}")) for n in range(5)]
    logs = [
        {
            "id": n,
            "author": example.person("githubbot"),
            "created": example.stamp("03-05 11:00:00"),
            "comment": f"example-ben merged PR #{n}:\nURL: {URL}/pull/{n}\n",
        }
        for n in (21, 22, 23)
    ]
    jira.add(
        ticket("SHOP-4", *comments, resolution="Fixed", edits=labels),
        ticket("SHOP-5", worklog={"worklogs": logs}),
    )
    jira.remote_links["SHOP-4"] = [f"{URL}/pull/12"]
    with Box(new_database(), Clock()) as box:
        project = Project(box)
        box.run_tasks("reads", "jira-projects")
        box.work()
        found = box.show("SHOP-4")
        assert project.keys() == KEYS
        assert (len(found["comments"]), found["closed_via"]["number"], found["url"]) == (
            7,
            12,
            f"{jira.url}/browse/SHOP-4",
        )
        assert sum(entry["kind"] == "labeled" for entry in found["timeline"]) == 5
        assert [each["number"] for each in box.list(state="merged")] == [21, 22, 23]
        assert (project.status.status, project.status.tickets_read) == ("current", 10)
    assert {given for path, given in jira.requests if path != "serverInfo"} == {None}
    assert not any("issue" in path and path.count("/") == 1 for path, _ in jira.requests)


@pytest.mark.parametrize("hours_ahead", [-12, 14])
def test_later_walks_fetch_only_what_changed_in_whichever_zone_jira_reads_them(jira, project, hours_ahead):
    jira.hours_ahead = hours_ahead
    jira.add(ticket("SHOP-2", updated="06-01 09:00:00"))
    project.sync()
    jira.add(ticket("SHOP-7", comment(1, "ben", "06-01 12:15:00", "In the second of the last walk")))
    fetched(jira)
    project.sync()
    assert (project.bodies("SHOP-7"), fetched(jira)) == (["In the second of the last walk"], ["SHOP-7"])
    project.sync()
    project.sync(hours=7)
    assert fetched(jira) == []


@pytest.mark.parametrize("cap", [1, 2, 3, 50])
def test_no_ticket_is_skipped_when_others_leave_or_change_during_a_walk(jira, project, cap):
    def meddle(path):
        if path.startswith("search") and sum(p.startswith("search") for p, _ in jira.requests) == 3:
            del jira.tickets["SHOP-1"], jira.tickets["SHOP-2"]
            jira.add(ticket("SHOP-9", updated="06-01 12:14:00"))

    jira.cap, jira.before = cap, meddle
    found = project.sync()
    # Pages of one cannot overlap, so there the next full listing mends it.
    assert set(found if cap > 1 else project.sync(hours=7)) >= set(KEYS[2:])


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (Refusal(429, "Slow down", Retry_After=30), 30),
        (Refusal(429, b"This IP block has used its server time."), 120),
    ],
)
def test_a_rate_limit_is_sat_out_however_often_it_comes(jira, project, refusal, seconds):
    def limit(_):
        if len(jira.requests) > 5:
            raise refusal

    jira.add(*(ticket(key, resolution="Fixed") for key in [*KEYS, *(f"SHOP-{n}" for n in range(11, 50))]))
    jira.cap, jira.before = 50, limit
    project.sync()
    assert (project.status.status, project.status.error[:17]) == ("backfilling", "Jira asks to wait")
    for _ in range(15):
        jira.requests.clear()
        project.sync(seconds=seconds - 1)
        assert jira.requests == [] or project.status.synced_at
        project.sync(seconds=1)
    assert (len(project.keys()), project.status.status) == (49, "current")


def test_an_outage_hides_nothing_and_is_said(jira, project):
    def down(_):
        raise Refusal(403, b"<html>Blocked</html>")

    project.sync()
    jira.before = down
    assert project.sync(hours=7) == KEYS
    assert (project.status.status, project.status.error) == ("failing", "Jira answered 403")
    with project.box.store.read() as connection:
        [line] = freshness.jira(
            connection, project.box.context.settings, project.repository, project.box.context.now()
        )
    assert (line.name, line.tone) == ("Jira sync of SHOP", "bad")
    jira.before = lambda _: None
    assert (project.sync(), project.status.status) == (KEYS, "current")


def test_one_ticket_that_cannot_be_had_holds_up_no_other(jira, project):
    def broken(path):
        if path == "issue/SHOP-2/remotelink":
            raise Refusal(500, b"")

    jira.add(ticket("SHOP-2", resolution="Fixed"), ticket("SHOP-5", created="the day before"))
    jira.before = broken
    for _ in range(3):
        project.sync(minutes=16)
    assert (len(project.keys()), sorted(project.status.unreadable)) == (8, ["SHOP-2", "SHOP-5"])
    jira.before = lambda _: None
    jira.add(ticket("SHOP-5"))
    assert (project.sync(hours=7), project.status.unreadable) == (KEYS, {})


@pytest.mark.parametrize("with_token", [False, True])
def test_what_becomes_restricted_or_is_deleted_goes_out_of_sight(jira, project, with_token):
    def said(**restriction):
        return comment(1, "ben", "03-02 08:00:00", "Open"), comment(
            2, "ben", "03-02 09:00:00", "A flaw", **restriction
        )

    project.allow_token(with_token)
    jira.add(ticket("SHOP-1", *said()), ticket("SHOP-11", description="Never seen", **SECRET))
    assert (project.sync(), project.bodies("SHOP-1")) == (KEYS, ["Open", "A flaw"])

    now = "06-01 12:20:00"
    jira.add(
        ticket("SHOP-1", *said(visibility={"type": "role"}), updated=now),
        ticket("SHOP-4", updated=now, **SECRET),
    )
    del jira.tickets["SHOP-10"]
    project.sync()
    assert [entry["kind"] for entry in project.box.show("SHOP-1")["timeline"]] == ["opened", "commented"]
    assert project.sync(hours=6) == [key for key in KEYS if key not in ("SHOP-4", "SHOP-10")]
    assert project.box.show("SHOP-4") is None
    assert project.box.tables_that_hold("A flaw") == project.box.tables_that_hold("Never seen") == set()

    jira.add(ticket("SHOP-4"))
    assert project.sync(hours=7) == KEYS[:-1]


def test_sync_hides_what_an_export_showed_and_jira_does_not(jira, project, tmp_path):
    unmarked = ticket("SHOP-1", comment(2, "ben", "03-02 09:00:00", "A flaw", visibility={"type": "role"}))
    example.take(project.box, tmp_path, example.as_csv(unmarked, ticket("SHOP-11")))
    jira.add(unmarked)
    assert (project.sync(), project.bodies("SHOP-1")) == (KEYS, [])


def test_mail_that_comes_after_the_sync_shows_no_restricted_comment(jira, project, tmp_path):
    hidden = comment(2, "ben", "03-02 09:00:00", "A flaw", visibility={"type": "role"})
    jira.add(ticket("SHOP-4", hidden, updated="03-03 09:00:00"))
    project.sync()
    mails = (
        example.told("[Commented]", "commented on", f"\n{words}", at, comment_id=number)
        for number, at, words in ((2, "03-02 09:00:30", "A flaw"), (3, "06-01 12:20:00", "News"))
    )
    example.take(project.box, tmp_path, mbox(*mails))
    assert project.bodies("SHOP-4") == ["News"]


@pytest.mark.parametrize("file_first", [False, True])
def test_a_file_cannot_join_or_move_what_was_synced(jira, project, tmp_path, file_first):
    if not file_first:
        project.sync()
    later = {"updated": "06-01 12:00:00"}
    example.take(
        project.box,
        tmp_path,
        example.as_json(ticket("SHOP-2", id=1001, **later), ticket("CART-9", id=1003, **later)),
    )
    assert project.sync() == KEYS


def test_a_link_shows_no_key_that_only_the_token_sees(jira, project):
    project.allow_token()
    jira.projects["CART"] = "private"
    links = [example.link("Relates", key) for key in ("SHOP-2", "SHOP-3", "CART-9")]
    jira.add(ticket("SHOP-1", issuelinks=links), ticket("SHOP-2", **SECRET), ticket("CART-9", id=9))
    project.sync()
    assert [link["key"] for link in project.box.show("SHOP-1")["ticket"]["links"]] == ["SHOP-3"]


def test_what_the_token_read_goes_when_its_project_is_no_longer_named(jira, project):
    project.allow_token()
    assert project.sync() == KEYS
    project.name()
    assert (project.sync(), project.sync(), project.box.tasks(tasks.c.kind == projects.TASK)) == ([], [], [])
    project.name("SHOP")
    assert project.sync() == KEYS


def test_a_jira_without_links_gives_its_tickets(jira, project):
    def refuse(path):
        if path.endswith("remotelink"):
            raise Refusal(403, "Issue linking is currently disabled.")

    jira.add(ticket("SHOP-2", resolution="Fixed"))
    jira.before = refuse
    assert project.sync() == KEYS


def test_an_unreadable_ticket_that_is_deleted_is_no_trouble_any_more(jira, project):
    jira.add(ticket("SHOP-5", created="the day before"))
    project.sync()
    assert list(project.status.unreadable) == ["SHOP-5"]
    del jira.tickets["SHOP-5"]
    project.sync(hours=7)
    assert project.status.unreadable == {}


def test_a_configuration_cannot_make_the_token_read_a_project(jira, project):
    jira.projects["SHOP"] = "private"
    assert project.sync() == []
    assert project.status.error.endswith(f"triagebox jira {REPO} --project SHOP --with-token")
    assert {given for _, given in jira.requests} == {None}
    project.allow_token()
    assert project.sync() == KEYS
    project.allow_token(False)
    assert project.sync() == []
    jira.projects["SHOP"] = "public"
    assert project.sync() == KEYS


@pytest.mark.parametrize(("other", "expected"), [("public", ["CART-9"]), ("private", [])])
def test_a_ticket_is_followed_into_another_project_only_if_that_is_open(jira, project, other, expected):
    project.allow_token(other == "private")
    project.sync()
    jira.projects["CART"], jira.moved["SHOP-4"] = other, "CART-9"
    del jira.tickets["SHOP-4"]
    jira.add(ticket("CART-9", id=1004, updated="06-01 13:00:00"))
    rest = [key for key in KEYS if key != "SHOP-4"]
    assert project.sync(hours=7) == expected + rest
    jira.add(ticket("CART-9", id=1004, updated="06-01 20:00:00", **SECRET))
    assert project.sync(hours=7) == rest
    jira.add(ticket("CART-9", id=1004, updated="06-02 03:00:00"))
    assert project.sync(hours=7) == expected + rest


def test_closing_a_project_leaves_a_ticket_that_moved_to_another_one(jira, project):
    jira.projects["CART"] = "public"
    project.name("SHOP", "CART")
    project.sync()
    del jira.tickets["SHOP-4"]
    moved = edit("ben", "06-01 13:00:00", Key=("SHOP-4", "CART-9"))
    jira.moved["SHOP-4"] = "CART-9"
    jira.add(ticket("CART-9", id=1004, updated="06-01 13:00:00", edits=[moved]))
    project.sync(hours=7)
    jira.projects["SHOP"] = "private"
    assert project.sync() == ["CART-9"]


def test_a_project_that_is_no_longer_named_is_no_longer_read(jira, project):
    project.sync()
    project.name()
    jira.requests.clear()
    assert (project.sync(hours=7), jira.requests) == (KEYS, [])


def test_the_command_is_killed_midway_and_resumes(jira, tmp_path):
    reached, released = threading.Event(), threading.Event()

    def hold(path):
        if path.startswith("search") and sum(p.startswith("search") for p, _ in jira.requests) == 3:
            reached.set()
            released.wait(60)

    jira.before = hold
    url = f"sqlite:///{tmp_path}/killed.db"
    with start("jira", REPO, "--project", "shop", cwd=tmp_path, database_url=url) as process:
        assert reached.wait(60)
        process.kill()
    released.set()
    with Box(url) as box:
        # The dead process has the task's lease for a minute.
        box.context.clock = box.clock = Clock(box.clock())
        project = Project(box)
        read = project.status.tickets_read
        assert 0 < read < len(KEYS)
        assert (project.sync(minutes=2), project.status.tickets_read) == (KEYS, len(KEYS))
    assert sum(path.startswith("search") for path, _ in jira.requests) == (5 if jira.is_cloud else 6)


def test_a_token_of_clouds_that_has_expired_starts_the_listing_again(jira, project):
    def expire(path):
        if path == "search/jql" and [p for p, _ in jira.requests].count(path) == 3:
            raise Refusal(400, "The provided next page token is invalid or expired.")

    jira.before = expire
    assert (project.sync(), project.status.tickets_read) == (KEYS, len(KEYS))


def test_the_command(jira, monkeypatch):
    assert "Start with: triagebox jira" in run("jira").stderr
    [first] = json_lines(run("jira", REPO, "--project", "SHOP", "--json"))
    assert (first["status"], first["tickets_read"], first["with_token"]) == ("current", 10, False)
    assert run("jira", REPO).stdout == "SHOP: read 0 tickets; new events: 0.\n"
    assert run("jira", REPO, "--full").stdout == "SHOP: read 10 tickets; new events: 0.\n"
    assert run("jira").stdout.startswith(f"{REPO} SHOP: current; last read: ")
    assert [
        run("jira", *wrong).exit_code
        for wrong in ([REPO, "--project", 'A" OR'], [REPO, "--with-token"], ["x"])
    ] == [2] * 3

    monkeypatch.setenv("TRIAGEBOX_JIRA_TOKEN", "a-wrong-token")
    refused = run("jira", REPO, "--project", "SHOP", "--with-token")
    assert (refused.exit_code, "Check TRIAGEBOX_JIRA_TOKEN" in refused.stderr) == (1, True)
    assert len(json_lines(run("list", "--json"))) == 10
    monkeypatch.setenv("TRIAGEBOX_JIRA_URL", "https://user:password@jira.example.org")
    assert "with no user or password" in run("jira").stderr
