"""A subscriber has no token, and every link of their mail must work all the same."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import update

from app.digest import subscriptions, week_links
from app.events import Deleted
from app.flakes import flake_corrections
from app.operations import forgetting
from app.store.tables.core import repositories
from app.web.application import create_app
from tests import examples
from tests.digest import project
from tests.digest.project import ANN, BOB, LIST, WEEK, day, fix, flaky
from tests.digest.test_sending import set_up, tick
from tests.harness import run

OURS = "https://triage.example.org/"


@pytest.fixture
def sent(office, box, monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", box.url)
    set_up(box)
    box.take(*(flaky(number, 2, f"test_n{number}") for number in range(2, 12)))
    project.breaks(box, 0, 1, 2)
    assert tick(box, minutes=1) == 3
    return box


def opened(box, link):
    return TestClient(create_app(box.context), follow_redirects=False).get(link)


def week_link(text):
    return re.search(rf"{OURS}digests/[\w-]+", text)[0]


def link_of(office, address):
    return week_link(office.mail_to(address).get_body(["plain"]).get_content())


def turn(box, private):
    with box.store.write() as connection:
        connection.execute(update(repositories).values(private=private))


@pytest.mark.parametrize("address", [ANN, LIST])
def test_every_link_leads_to_github_or_opens_with_no_credentials(office, sent, address):
    text, html = (part.get_content() for part in office.mail_to(address).iter_parts())
    named = {link.attributes["href"]: link.text() for link in LexborHTMLParser(html).css("a")}
    links = {*named, *re.findall(r"https?://\S+", text)}
    ours = {link for link in links if not link.startswith(f"https://github.com/{examples.NAME}/")}
    assert len(ours) == 10 + (address == ANN) and len(links) > len(ours)
    for link in ours:
        answer = opened(sent, link)
        assert (link.startswith(OURS), answer.status_code, answer.cookies) == (True, 200, {})
        page = LexborHTMLParser(answer.text)
        if place := urlsplit(link).fragment:
            assert [row.css_first("span span, a span").text() for row in page.css(f"#{place}")] == [
                named[link]
            ]
        if "/digests/" in link:
            assert {urlsplit(each.attributes["href"]).netloc for each in page.css("a")} == {"github.com"}
            assert "@example.org" not in answer.text


def test_the_page_has_what_the_mail_cut_and_stays_as_that_week_stood(office, sent):
    mail, link = office.mail_to(ANN).get_body(["plain"]).get_content(), link_of(office, ANN)
    then = opened(sent, link).text
    assert "and 3 more" in mail and then.count('<div id="t') == 12
    sent.take(*fix(20, 8, 1), flaky(21, 9, "test_later"), project.report(2, 9, "test_n2"))
    project.run_in_ci(sent, 9, 1)
    sent.clock.advance(days=7)
    flake_corrections.snooze(sent.context, project.repository(sent), "test_n3", "2025-01-01", ANN)
    assert opened(sent, link).text == then
    sent.take(Deleted(repo=examples.REPO, source="mail", number=4, at=examples.at(day(12))))
    assert "test_n4" in then and "test_n4" not in opened(sent, link).text


def test_a_link_opens_its_own_week_and_nothing_else(office, sent):
    link = link_of(office, ANN)
    sent.take(examples.opened(1, 0, "Flaky test_other", repo=examples.Repo("example-org/other")))
    changed = (link[:-1], link + "a", link + "é", link.replace(WEEK, "2024-W11"), link.replace("/1-", "/2-"))
    for wrong in (*changed, link.replace(WEEK, "2024-W99"), f"{OURS}digests/{'9' * 30}-{WEEK}-0-{'a' * 24}"):
        answer = opened(sent, wrong)
        assert (answer.status_code, "example-org" in answer.text) == (404, False)
    assert opened(sent, f"{OURS}unsubscribe/1-{link[-24:]}").status_code == 404


def test_a_link_ends_when_its_reader_is_taken_off_or_all_are_revoked(office, sent):
    copy = week_link(run("digest", "--week", WEEK).stdout)

    def working():
        links = (link_of(office, ANN), link_of(office, BOB), copy)
        return [opened(sent, link).status_code == 200 for link in links]

    subscriptions.leave(sent.context, project.repository(sent), ANN)
    project.configure(sent, people=[ANN])
    assert working() == [True, False, True]
    assert run("digest", "--repo", examples.NAME, "--revoke-links").exit_code == 0
    assert working() == [False] * 3
    assert opened(sent, week_link(run("digest", "--week", WEEK).stdout)).status_code == 200


def test_links_made_in_public_end_when_the_repository_turns_private(office, sent):
    old = [link_of(office, LIST), week_link(run("digest", "--week", WEEK).stdout)]
    turn(sent, True)
    subscriptions.confirm(sent.context, project.repository(sent), [LIST], examples.ADMIN)
    assert [opened(sent, link).status_code for link in old] == [404, 404]
    office.received.clear()
    tick(sent, weeks=1)
    assert opened(sent, link_of(office, LIST)).status_code == 200
    turn(sent, None)
    assert opened(sent, link_of(office, LIST)).status_code == 200


def test_the_dashboards_preview_gives_away_no_signed_link(office, sent):
    operator = TestClient(
        create_app(sent.context), headers={"Authorization": f"Bearer {sent.context.api_token()}"}
    )
    html = operator.get(f"/repos/{examples.NAME}/digest/mail?week={WEEK}").text
    whole = LexborHTMLParser(html).css("a")[-1].attributes["href"]
    assert "/digests/" not in html
    assert operator.get(whole).text.count('<div id="t') == 12
    assert opened(sent, whole).status_code != 200


def test_a_link_opens_no_repository_that_takes_the_place_of_a_forgotten_one(office, sent):
    link = week_link(run("digest", "--week", WEEK).stdout)
    forgetting.forget_repository(sent.context, project.repository(sent))
    sent.take(replace(flaky(1, 1, "test_other"), repo=examples.Repo("example-org/other")))
    assert opened(sent, link).status_code == 404
    assert "test_other" in opened(sent, week_link(run("digest", "--week", WEEK).stdout)).text


def test_the_link_of_a_copy_shows_what_was_not_shelved_when_it_was_made(office, sent):
    repository = project.repository(sent)
    flake_corrections.snooze(sent.context, repository, "test_n2", "2024-03-12", ANN)
    link = week_links.link(sent.context, repository, WEEK, week_links.COPY)
    sent.clock.advance(days=2)
    flake_corrections.dismiss(sent.context, repository, "test_n3", ANN)
    later = week_links.link(sent.context, repository, WEEK, week_links.COPY)
    pages = [opened(sent, each).text for each in (link, later)]
    assert [("test_n2" in page, "test_n3" in page) for page in pages] == [(False, True), (True, False)]
    assert opened(sent, later[:-24] + link[-24:]).status_code == 404


def test_links_that_a_mail_server_quotes_reach_no_log_and_no_page(office, sent, caplog):
    links = re.findall(rf"{OURS}[\w/-]+", office.mail_to(ANN).get_body(["plain"]).get_content())[-2:]
    office.data_answer = f"554 5.7.1 Listed: {links[0]} and {links[1]}"
    tick(sent, weeks=1)
    logged = " ".join(record.getMessage() for record in caplog.records if record.name.startswith("app"))
    assert "554 5.7.1 Listed" in logged
    for signature in (link[-24:] for link in links):
        assert (signature in logged, sent.tables_that_hold(signature)) == (False, set())
