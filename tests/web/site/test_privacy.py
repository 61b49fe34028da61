import socket

import pytest

from app.auth import anonymous_reading
from app.bot import corrections
from app.events import CommentRemoved, Ref, Repo, Transferred
from app.store.tables import metadata
from app.threads import queries
from tests import example_jira as jira
from tests.examples import ADMIN, NAME, REPO, at, closed, comment, merged, pull
from tests.web.site.reading import HOME, LOG, PUBLIC, faults, files, flaky, holding, record, write

SECRET = Repo("example-org/skunkworks", github_id=2, private=True)
OWN = {"repo": PUBLIC, "source": "api"}


def test_a_private_repository_shows_on_no_page_of_a_public_one(box, out):
    theirs = {"repo": SECRET, "source": "api"}
    box.take(
        *(flaky(number) for number in (1, 2, 4)),
        flaky(3, 0, "Performance regression: startup is 3x slower", "It got much slower since the upgrade."),
        flaky(5, 0, "Flaky test about skunkworks"),
        flaky(7, 0, "Flaky skunkworks test", **theirs),
        comment(7, 1, f"Duplicate of {NAME}#2", **theirs),
        closed(7, 2, **theirs),
        pull(8, 1, "Mend skunkworks", f"Fixes {NAME}#2", **theirs),
        merged(8, 2, **theirs),
        *(closed(number, 3, **OWN) for number in (1, 3, 4)),
        Transferred(**OWN, number=5, at=at(4), to=Ref(9, repo=SECRET.name)),
    )
    for number in (1, 3):
        decide(box, number, "closed-via", "", {"repo": SECRET.name, "number": 8})
    decide(box, 4, "duplicate", f"{SECRET.name}#7", True)
    assert box.show(f"{NAME}#1")["closed_via"]["repo"] == SECRET.name

    said = write(box, out).stderr
    assert f"Left out {SECRET.name}: it is private. --include-private includes it." in said
    assert holding(out, "skunkworks") == [] and holding(out, "another repository")

    assert write(box, out, "--include-private").stderr == ""
    assert {"/".join(name.split("/")[:3]) for name in holding(out, "skunkworks")} == {
        *("index.html", "triagebox-site.json", f"repos/{SECRET.name}")
    }
    assert faults(out) == []

    write(box, out)
    assert holding(out, "skunkworks") == [] and not (out / "repos" / SECRET.name).exists()


def test_unknown_visibility_counts_as_private_until_the_operator_says_otherwise(quick_box, out):
    other = {"repo": Repo("example-org/skunkworks"), "source": "mail"}
    quick_box.take(
        flaky(1, repo=REPO, source="mail"),
        pull(8, 1, "Mend it", f"Fixes {NAME}#1", **other),
        merged(8, 2, **other),
        closed(1, 2),
    )
    assert f"Left out {NAME}: no source says that it is public." in write(quick_box, out).stderr
    assert list(files(out)) == ["triagebox-site.json"]
    repository = next(each for each in quick_box.context.repositories() if each.name == NAME)
    with quick_box.store.write() as connection:
        anonymous_reading.open_(connection, repository, ADMIN, is_public=True)
    write(quick_box, out)
    assert (out / HOME / "threads/1.html").exists() and holding(out, "skunkworks") == []


@pytest.mark.parametrize("options", [[], ["--repo", NAME]])
def test_a_repository_that_turns_private_loses_its_pages(quick_box, out, options):
    quick_box.take(flaky(1))
    write(quick_box, out, *options)
    quick_box.take(flaky(2, 5, repo=Repo(NAME, github_id=1, private=True)))
    result = write(quick_box, out, "--json", *options)
    assert result.stdout == '{"pages": 0}\n' and "every repository was left out" in result.stderr
    assert [path.name for path in out.iterdir()] == ["triagebox-site.json"] and holding(out, NAME) == []


def test_what_a_stranger_may_not_read_is_in_no_file(quick_box, out, tmp_path):
    quick_box.take(
        flaky(1),
        comment(1, 1, f"regretted-words\n{LOG}", comment_id=5, **OWN),
        CommentRemoved(**OWN, number=1, at=at(2), comment_id=5),
    )
    trace = "<stackTrace>java.lang.Error: boom\n\tat Vault.innerFrame(Vault.java:1)</stackTrace>"
    record(
        quick_box, f'<testcase classname="a.BTest" name="c"><flakyFailure>{trace}</flakyFailure></testcase>'
    )
    hushed = jira.comment(
        1, "ben", "03-02 10:00:00", "hushed-words", visibility={"type": "role", "value": "x"}
    )
    jira.take(quick_box, tmp_path, jira.as_json(jira.ticket("SHOP-4", hushed)), repo=NAME)
    write(quick_box, out, "--include-private")
    assert holding(out, "Stack traces from CI are left out") and (out / HOME / "threads/shop-4.html").exists()
    assert [holding(out, words) for words in ("regretted-words", "innerFrame", "hushed-words")] == [
        [],
        [],
        [],
    ]


def test_writing_changes_nothing_in_the_store_and_uses_no_network(quick_box, out, tmp_path, monkeypatch):
    def stored():
        with quick_box.store.read() as connection:
            return {table.name: connection.execute(table.select()).all() for table in metadata.sorted_tables}

    quick_box.take(flaky(1))
    monkeypatch.setenv("TRIAGEBOX_BASE_URL", "https://triage.example.org")
    monkeypatch.setenv("TRIAGEBOX_GITHUB_TOKEN", "example-github-token")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
    before = stored()
    write(quick_box, out)
    assert list((out / HOME / "digest").iterdir()) and stored() == before
    assert not list(tmp_path.glob("data/*"))
    assert holding(out, "triage.example.org") == holding(out, "example-github-token") == []


def decide(box, number, kind, subject, value):
    repository = next(each for each in box.context.repositories() if each.name == NAME)
    with box.store.read() as connection:
        thread_id = queries.in_repository(connection, repository, number)["thread_id"]
    corrections.decide(
        box.context, repository, thread_id, kind, subject, value, "ada", may_read=lambda _: True
    )
    box.work()
