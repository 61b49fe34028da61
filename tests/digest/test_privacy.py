"""A private repository's digest goes only to confirmed recipients, and no other digest tells of it."""

from datetime import UTC, datetime

import pytest
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import update

from app.digest import smtp
from app.store.tables.core import repositories
from app.sync import reconciliation
from tests import examples
from tests.bot.project import flaky
from tests.digest import project
from tests.digest.project import ANN, BOB, LIST
from tests.digest.test_sending import tick
from tests.fake_github.fixtures import github, hub, quick_hub  # noqa: F401
from tests.harness import json_lines, run
from tests.visitors import PRIVATE, PUBLIC, Site, submit

HOME = f"/repos/{PUBLIC}"
BOTH = f"digest: {{people: [{ANN}], lists: [{LIST}]}}"


class Project(Site):
    """A public repository, whose digest is due on Mondays."""

    def __init__(self, github, box, office, monkeypatch):  # noqa: F811
        super().__init__(github, box)
        self.office = office
        monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)

    def save(self, text):
        result = run("config", PUBLIC, "--set", "-", input=text)
        assert result.exit_code == 0
        tick(self.box)
        return result.stderr

    def commit(self, text):
        self.github.push(self.public, {".github/triagebox.yml": text})
        self.box.work()
        tick(self.box)

    def turn(self, visibility):
        self.github.clock.advance(minutes=1)
        getattr(self.github, f"make_{visibility}")(self.public)
        self.box.work()

    def week(self):
        """A week with a new flaky test passes. Returns who was mailed."""
        self.github.open_issue(self.public, *flaky(f"tests/test_a.py::test_n{len(self.public.issues)}"))
        self.box.work()
        return self.mailed(weeks=1)

    def mailed(self, **later):
        self.office.received.clear()
        tick(self.box, **later)
        return self.office.recipients()

    def confirm(self):
        assert run("digest", "--repo", PUBLIC, "--confirm-recipients").exit_code == 0


@pytest.fixture
def office(office, monkeypatch):
    """With the address at which the test client's cookies hold."""
    monkeypatch.setenv("TRIAGEBOX_BASE_URL", "http://testserver")
    return office


@pytest.fixture
def site(office, github, hub, monkeypatch):  # noqa: F811
    return Project(github, hub, office, monkeypatch)


@pytest.fixture
def quick_site(office, github, quick_hub, monkeypatch):  # noqa: F811
    return Project(github, quick_hub, office, monkeypatch)


@pytest.mark.parametrize("named_by", ["save", "commit"])
def test_turning_private_holds_the_digest_each_time_until_it_is_confirmed(site, named_by):
    getattr(site, named_by)(BOTH)
    assert site.week() == [ANN, LIST]
    site.turn("private")
    assert (site.week(), site.week()) == ([], [])

    site.confirm()
    assert site.mailed(minutes=1) == [ANN, LIST]
    caught_up = site.office.mail_to(LIST).get_body(["plain"]).get_content()
    assert "test_n2" in caught_up and "test_n3" in caught_up
    assert site.week() == [ANN, LIST]

    site.turn("public")
    site.turn("private")
    assert site.week() == []
    site.turn("public")
    assert site.mailed(minutes=1) == [ANN, LIST]


@pytest.mark.parametrize("named_by", ["save", "commit"])
def test_naming_a_recipient_in_private_confirms_that_one_alone(quick_site, named_by):
    site, name = quick_site, getattr(quick_site, named_by)
    name(BOTH)
    site.turn("private")
    name(BOTH.replace("{", "{hour: 8, "))
    assert site.week() == []
    name(f"digest: {{hour: 8, people: [{ANN.upper()}, {BOB}], lists: [{LIST}]}}")
    assert site.office.recipients() == [BOB]
    name(f"digest: {{hour: 8, people: [{ANN}, {BOB}], lists: []}}")
    site.confirm()
    assert site.mailed(minutes=1) == [ANN]


def test_a_file_from_the_public_days_that_is_read_late_confirms_no_one(quick_site):
    site = quick_site
    site.github.push(site.public, {".github/triagebox.yml": BOTH})
    site.turn("private")
    tick(site.box)
    assert LIST in run("config", PUBLIC).stdout
    assert site.week() == []


def test_saved_recipients_that_return_when_the_file_is_deleted_are_held(quick_site):
    site = quick_site
    site.save(BOTH)
    site.commit("digest: {people: [], lists: []}")
    site.turn("private")
    site.commit(None)
    assert LIST in run("config", PUBLIC).stdout
    assert site.week() == []


def test_a_sync_that_finds_it_private_holds_it_too(quick_site):
    site = quick_site
    site.save(BOTH)
    site.public.private = True
    reconciliation.want_all(site.box.context)
    site.github.open_issue(site.private)
    site.box.work()
    assert site.repository(PUBLIC).private
    assert site.week() == []


def test_a_mail_that_waits_for_a_retry_is_held_and_not_used_up(site):
    site.save(BOTH)
    site.office.refusals[LIST] = "451 try later"
    assert site.week() == [ANN]
    site.office.refusals.clear()
    site.turn("private")
    assert [address for _ in range(30) for address in site.mailed(hours=1)] == []
    assert f"{LIST}: held" in site.script().get(f"{HOME}/digest").text
    site.confirm()
    assert site.mailed(minutes=1) == [LIST]


def test_turning_private_between_two_mails_holds_the_second(quick_site, monkeypatch):
    site, send = quick_site, smtp.Session.send

    def send_and_turn(*arguments):
        send(*arguments)
        site.turn("private")

    site.save(BOTH)
    monkeypatch.setattr(smtp.Session, "send", send_and_turn)
    assert site.week() == [ANN]


@pytest.mark.parametrize("learnt", ["never", "now", "by the release"])
def test_an_archives_digest_goes_out_until_the_repository_proves_private(office, box, learnt):
    box.take(project.flaky(1, 1, "test_a"))
    project.configure(box, people=[ANN], lists=[LIST])
    if learnt == "now":
        box.deliver(
            "repository", examples.payload("privatized", repository=examples.repository_json(private=True))
        )
    elif learnt == "by the release":
        # The release kept nothing but this.
        with box.store.write() as connection:
            connection.execute(update(repositories).values(private=True))
    box.clock.now = datetime(2024, 3, 11, 9, tzinfo=UTC)
    tick(box)
    assert office.recipients() == ([ANN, LIST] if learnt == "never" else [])


def test_every_place_says_why_it_is_held(quick_site, caplog):
    site, why = quick_site, f"The digest to {ANN}, {LIST} is held: {PUBLIC} is private"
    site.save(BOTH)
    site.turn("private")
    week = "{}-W{:02}".format(*site.github.clock().isocalendar())
    assert (site.week(), site.mailed(minutes=1)) == ([], [])
    [logged] = [record.getMessage() for record in caplog.records if "is held" in record.getMessage()]
    assert PUBLIC in logged and "--confirm-recipients" in logged and "@" not in logged

    for _ in range(2):
        sent = run("digest", "--repo", PUBLIC, "--week", week, "--send")
        assert (sent.exit_code, why in sent.stderr, site.office.received) == (1, True, [])
    [finding] = [
        found for found in json_lines(run("doctor", "--json"))[0]["checks"] if found["check"] == "digest"
    ]
    assert (finding["status"], why in finding["detail"]) == ("warning", True)
    assert why in run("config", PUBLIC).stderr
    for role, notices, buttons in (("read", 0, 0), ("triage", 1, 0), ("maintain", 1, 1)):
        browser = site.person(public=role)
        for path in ("/digest", "/settings"):
            page = browser.get(HOME + path).text
            assert (page.count(why), len(LexborHTMLParser(page).css("#hold button"))) == (notices, buttons)

    sent = run("digest", "--repo", PUBLIC, "--week", week, "--confirm-recipients", "--send")
    assert (sent.exit_code, f"to {LIST}: sent" in sent.stderr) == (0, True)
    assert site.office.recipients() == [ANN, LIST]


def test_the_button_confirms_only_the_addresses_that_it_was_shown_with(quick_site):
    site = quick_site
    site.save(BOTH)
    site.turn("private")
    submit(site.person(public="maintain"), f"{HOME}/digest/confirm", address=[ANN, BOB])
    assert site.week() == [ANN]


def everything_shown(site, week):
    """The digest as mailed, as previewed and as JSON."""
    reader = site.person(public="read")
    pages = [reader.get(f"{HOME}/digest{path}week={week}").text for path in ("/mail?", "?plain=true&")]
    mails = [part.get_content() for _, mail in site.office.received for part in mail.iter_parts()]
    return "\n".join([*pages, *mails, run("digest", "--repo", PUBLIC, "--week", week, "--json").stdout])


@pytest.mark.parametrize("other", ["private", "turned private", "of unknown visibility", "public"])
def test_a_digest_names_a_fix_in_another_repository_only_if_that_is_public(quick_site, other):
    site, fake = quick_site, quick_site.github
    site.save(BOTH)
    week = "{}-W{:02}".format(*fake.clock().isocalendar())
    name = "example-org/elsewhere"
    there = fake.add_repository(name, private=other == "private")
    if other != "of unknown visibility":
        fake.install(there)
    closed, ready = (fake.open_issue(site.public, *flaky(f"tests/test_a.py::test_{n}")) for n in "bc")
    pull = fake.open_pull(there, "Mend hushhush", f"Fixes {PUBLIC}#{ready.number}")
    fake.merge(pull)
    fake.comment(closed, f"Fixed by {name}#{pull.number}")
    fake.close(closed)
    site.box.work()
    if other == "turned private":
        fake.make_private(there)
        site.box.work()
    assert site.mailed(weeks=1) == [ANN, LIST]
    shown = everything_shown(site, week)
    assert "test_b" in shown and "hushhush" not in shown
    assert ("elsewhere" in shown) == (other == "public")


def test_an_issue_that_moved_to_a_private_repository_leaves_past_digests(quick_site):
    site, fake = quick_site, quick_site.github
    week = "{}-W{:02}".format(*fake.clock().isocalendar())
    moved = fake.open_issue(site.public, *flaky("tests/test_a.py::test_hushhush"))
    site.week()
    assert "hushhush" in everything_shown(site, week)
    fake.transfer_issue(moved, site.private)
    site.box.work()
    shown = everything_shown(site, week)
    assert "hushhush" not in shown and PRIVATE not in shown


def test_the_digest_is_held_once_the_repository_could_turn_private_unseen(quick_site):
    site = quick_site
    site.save(BOTH)
    site.github.open_issue(site.public, *flaky())
    site.github.deselect(site.public)
    site.box.work()
    assert not site.mailed(weeks=1)
    site.confirm()
    assert set(site.mailed(minutes=1)) == {ANN, LIST}
