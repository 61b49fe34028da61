"""The digest for one owner, path or component, and subscribing to it."""

import re
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient
from pydantic import ValidationError

from app.auth.rights import Viewer
from app.clones.rules.entries import Entry
from app.config import Digest, parts
from app.digest import building, sign_up, subscriptions
from app.events import Assigned, Labeled, Repo, RepoSeen, Trust
from app.roles import Role
from app.web import access
from app.web.application import create_app
from tests import examples
from tests.digest import project
from tests.digest.project import ANN, BOB, LIST, day, flaky
from tests.digest.scenes import BUILD
from tests.digest.test_sending import tick
from tests.flakes.example_runs import declare, scanned

MONDAY = datetime(2024, 3, 11, 9, tzinfo=UTC)


def furnish(box):
    """Two flaky tests and a build failure, on the Sunday before their digest."""
    box.clock.now = datetime(2024, 3, 10, 20, tzinfo=UTC)
    log = "```\nFAILED tests/net/test_io.py::test_bind - OSError: Address already in use\n```"
    own = {"repo": examples.REPO, "source": "export", "at": examples.at(day(3))}
    box.take(
        flaky(1, 1, "test_a"),
        examples.opened(2, day(2), "Flaky test: test_bind", log),
        examples.opened(3, day(2), *BUILD),
        *(Labeled(**own, number=number, label="area/Build") for number in (1, 3)),
        Assigned(**own, number=3, assignee="example-cy"),
    )
    declare(box, Entry("tests/net/test_io.py", "tests/net/test_io.py", True))
    scanned(box, "/tests/net/ @example/network")


def text_to(office, address):
    return office.mail_to(address).get_body(("plain",)).get_content()


def numbers(text):
    return sorted(set(re.findall(r"/issues/(\d)", text)))


@pytest.mark.parametrize(
    ("asked", "issues"),
    [
        (["owner:@Example/network"], ["2"]),
        (["owner:example-cy"], ["3"]),
        (["path:tests/net/"], ["2"]),
        (["path:test_w*.py"], ["1"]),
        (["component:build"], ["1", "3"]),
        (["path:tests/net/", "owner:example-cy"], ["2", "3"]),
        (["owner:nobody"], []),
    ],
)
def test_a_part_has_only_its_own(quick_box, asked, issues):
    furnish(quick_box)
    found = building.preview(
        quick_box.context, project.repository(quick_box), project.WEEK, parts=list(map(parts.parse, asked))
    )
    assert (numbers(found.text), found.digest.quiet) == (issues, not issues)


@pytest.mark.parametrize(
    "given", ["a@example.org", "owner:a", "a@example.org team:a", "a@example.org path:#"]
)
def test_a_malformed_part_is_refused(given):
    with pytest.raises(ValidationError):
        Digest(parts=[given])


def test_each_address_gets_one_mail_with_its_parts_or_none(office, box):
    furnish(box)
    project.configure(
        box, lists=[LIST], parts=[f"{ANN} path:tests/net/", f"{ANN} owner:example-cy", f"{BOB} owner:nobody"]
    )
    tick(box)
    box.clock.now = MONDAY
    tick(box)
    assert office.recipients() == [ANN, LIST]
    assert (numbers(text_to(office, ANN)), numbers(text_to(office, LIST))) == (["2", "3"], ["1", "2", "3"])
    assert "only what belongs to path:tests/net/, owner:example-cy" in text_to(office, ANN)


class Reader:
    def __init__(self, office, box):
        self.office, self.box, app = office, box, create_app(box.context)
        furnish(box)
        viewer = Viewer("example-reader", False, "token", roles={project.repository(box).id: Role.READ})
        app.dependency_overrides[access.identify] = lambda: viewer
        self.client = TestClient(
            app, base_url="https://triage.example.org", headers={"X-CSRF-Token": "token"}
        )

    def ask(self, address=ANN, value="tests/net/"):
        """The answer, and the links that were mailed."""
        fields = {"address": address, "kind": "path", "value": value}
        answer = self.client.post(f"/repos/{examples.NAME}/digest/subscribe", data=fields)
        self.box.run_tasks("mail", sign_up.TASK)
        mails, self.office.received[:] = [mail.get_content() for _, mail in self.office.received], []
        assert not any(value in mail for mail in mails)
        return answer, re.findall(r"https://\S+", "".join(mails))

    def monday(self):
        tick(self.box)
        self.box.clock.now = MONDAY
        tick(self.box)
        return self.office.recipients()


def test_a_reader_subscribes_by_a_mailed_link_and_can_leave(office, box):
    reader = Reader(office, box)
    answer, [link] = reader.ask()
    assert "Follow the link" in answer.text and reader.ask()[1] == []
    assert "Subscribe to the digest?" in reader.client.get(link).text
    assert reader.client.post(link[:-1] + "1").status_code == 404
    assert "You are subscribed" in reader.client.post(link).text
    assert reader.monday() == [ANN]
    text = text_to(office, ANN)
    assert numbers(text) == ["2"]
    assert reader.client.get(re.search(r"https://\S+/digests/\S+", text)[0]).status_code == 200
    assert (
        "You are unsubscribed" in reader.client.post(re.search(r"https://\S+/unsubscribe/\S+", text)[0]).text
    )


def test_a_request_that_is_not_confirmed_brings_nothing_and_is_forgotten(office, quick_box):
    reader = Reader(office, quick_box)
    _, [link] = reader.ask()
    reader.client.get(link)
    assert reader.monday() == []
    quick_box.clock.advance(days=7)
    assert reader.client.post(link).status_code == 404
    quick_box.run_tasks("mail", sign_up.TASK)
    assert quick_box.tables_that_hold(ANN) == set() and office.received == []


def test_no_one_can_flood_inboxes_or_narrow_a_lists_digest(office, quick_box):
    reader = Reader(office, quick_box)
    project.configure(quick_box, lists=[LIST])
    reader.client.post(reader.ask(LIST)[1][0])
    answers = [reader.ask(f"user{n}@example.org") for n in range(sign_up.MAX_WAITING + 1)]
    assert [len(links) for _, links in answers] == [1] * sign_up.MAX_WAITING + [0]
    assert "too many requests" in answers[-1][0].text.lower()
    assert reader.ask("a@example.org\nBcc: b@example.org")[0].status_code == 400
    assert reader.monday() == [LIST] and numbers(text_to(office, LIST)) == ["1", "2", "3"]


def test_someone_who_had_left_the_whole_digest_gets_only_the_part(office, quick_box):
    reader = Reader(office, quick_box)
    project.configure(quick_box, people=[ANN])
    assert subscriptions.leave(quick_box.context, project.repository(quick_box), ANN)
    reader.client.post(reader.ask()[1][0])
    assert reader.monday() == [ANN] and numbers(text_to(office, ANN)) == ["2"]


def test_a_repository_that_turns_private_mails_no_subscriber(office, quick_box):
    reader = Reader(office, quick_box)
    reader.client.post(reader.ask()[1][0])
    repo = Repo(examples.NAME, github_id=77, private=True)
    quick_box.take(RepoSeen(repo=repo, source="webhook", trust=Trust.GITHUB, at=quick_box.context.now()))
    assert reader.ask(BOB)[1] == [] and reader.monday() == []


def test_an_address_with_too_many_parts_is_not_told_to_confirm_any(office, quick_box, monkeypatch):
    monkeypatch.setattr(sign_up, "MAX_PARTS", 1)
    reader = Reader(office, quick_box)
    reader.client.post(reader.ask()[1][0])
    answer, links = reader.ask(value="tests/other/")
    assert (answer.status_code, links) == (400, [])
    assert "waiting to be confirmed" not in answer.text and "at most 1 part" in answer.text
