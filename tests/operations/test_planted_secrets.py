"""Plant a marked secret in every kind of input, and look for it in every kind of output."""

import logging
from pathlib import Path

import pytest

from app.events import CommentRemoved, Repo
from app.web.dashboard.templating import QUEUES
from tests import examples
from tests.bot.project import ERROR, LIVE, Project, flaky, report
from tests.digest import post_office
from tests.fake_github.fixtures import github  # noqa: F401
from tests.harness import Box, run
from tests.visitors import PRIVATE, PUBLIC, Site
from tests.web.access.test_walk import walk, whole

GONE = ["deletedissue", "removedcomment", "mailedremoval", "editedcomment", "editedbody", "faileddelivery"]
"""These belong nowhere, once a purge has run."""
FROM_CI = ["junitmessage", "buildaddress", "joblog", "artifact"]
"""These are never stored."""
HIDDEN = ["transferred", "private"]
"""These belong to the operator and the private repository's people."""
KEPT = "public"
"""Shows that each output is really looked at."""
RUNS = (("Before", "1.20"), ("After", "14.40"))


def mark(kind):
    return f"qz7{kind}qz"


def found_in(text):
    return {kind for kind in (*GONE, *FROM_CI, *HIDDEN, KEPT) if mark(kind) in str(text).lower()}


def report_of(kind):
    """A title and a text that put the mark wherever words are taken up: a test, an error, a timing."""
    title, text = flaky(
        f"tests/test_{mark(kind)}.py::test_{mark(kind)}", f"TimeoutError: {mark(kind)} is away"
    )
    timings = "".join(
        f"\n\n{when}:\n```\n{took}s call     t.py::test_{mark(kind)}\n```" for when, took in RUNS
    )
    return title, f"It is flaky with {mark(kind)}, and was fixed by #1 says {mark(kind)}. {text}{timings}"


def plant_words(site, project):
    github, box = site.github, site.box  # noqa: F811
    project.open(*report_of(KEPT))
    host = project.open(*report_of(KEPT))
    deleted, moved = (project.open(*report_of(kind)) for kind in ("deletedissue", "transferred"))
    for issue, kind in ((deleted, "deletedissue"), (moved, "transferred")):
        project.say(issue, report_of(kind)[1])
        project.decide(issue, "duplicate", f"#{host.number}", True)
    removed, edited = (project.say(host, report_of(kind)[1]) for kind in ("removedcomment", "editedcomment"))
    reworded = project.open(report_of(KEPT)[0], report_of("editedbody")[1])
    secret = github.open_issue(site.private, *report_of("private"))
    github.comment(secret, f"{mark('private')}, as in {PUBLIC}#{host.number}")
    github.merge(github.open_pull(site.private, f"Mend {mark('private')}", f"Fixes {PUBLIC}#{host.number}"))
    repo = Repo(PUBLIC, site.repository(PUBLIC).host)
    box.take(examples.comment(host.number, None, report_of("mailedremoval")[1], comment_id=5, repo=repo))

    github.hooks.target = lambda name, payload, *_: box.receive(name, payload | {"label": 7, "ref": []})
    unread = project.say(host, mark("faileddelivery"))
    github.hooks.target = box.receive
    assert run("replay", "--repo", PUBLIC, env=environment(box)).exit_code == 0
    assert found_in(box.everything()) >= {*GONE, *HIDDEN} - {"faileddelivery"}
    assert box.tables_that_hold(mark("faileddelivery")) == {"deliveries"}

    github.delete_issue(deleted)
    github.transfer_issue(moved, site.private)
    github.delete_comment(removed)
    github.delete_comment(unread)
    github.edit_comment(edited, "It failed again.")
    github.edit(reworded, body=report_of(KEPT)[1])
    box.take(CommentRemoved(repo=repo, source="mail", number=host.number, comment_id=5))


def plant_in_ci(site, project):
    github, test = site.github, f"tests/test_{mark(KEPT)}.py::test_{mark(KEPT)}"  # noqa: F811
    pull = github.open_pull(site.public)
    leaky = f"{ERROR} with password={mark('junitmessage')} token ghp_{mark('junitmessage')}{'A1' * 10}"
    for commit, number in (("a" * 40, None), (pull.pull.sha, pull.number)):
        for attempt, error in enumerate((leaky, None), 1):
            url = f"https://ci.example.org/job/7?token={mark('buildaddress')}"
            about = {"pull": number} if number else {"branch": "main"}
            project.record({test: error}, commit, live=True, attempt=attempt, url=url, **about)
    failed = github.start_run(github.open_pull(site.public))
    log = f"FAILED {test} - ConnectionError: postgres://ci:{mark('joblog')}@db/test refused"
    reports = {"report.xml": report({test: f"{ERROR}, api_key={mark('artifact')}"})}
    github.finish_run(failed, failed={"test": log, "other": log}, artifacts={"junit-test": reports})


def environment(box, **more):
    settings = {"database_url": box.url, "base_url": "https://triage.example.org", **more}
    return {f"TRIAGEBOX_{name.upper()}": value for name, value in settings.items()}


def everything_served(site, client, repo):
    """What each route that reads answers, and the pages of each thread and test."""
    answers = [answer for _, _, answer in walk(site, client, repo, changes=False)]
    pages, api = f"/repos/{repo}", f"/api/v1/repos/{repo}"
    week = {"week": "2024-W22"}
    answers += [client.get(f"{pages}/{path}", params=week) for path in ("digest", "digest/mail")]
    answers += [client.get(f"{pages}/queues/{name}") for name in QUEUES]
    answers += [
        client.get(f"{base}/{n}") for n in range(1, 9) for base in (f"{pages}/threads", f"{api}/issues")
    ]
    for test in client.get(f"{api}/flakes").json():
        answers.append(client.get(f"{pages}/test", params={"name": test["test"]}))
        answers.append(client.get(f"{api}/flakes/history", params={"test": test["test"]}))
    answers += [client.get(f"{api}/commits/{commit}/failures") for commit in commits(site)]
    assert [answer.url for answer in answers if answer.status_code >= 500] == []
    seen = {str(answer.url): found_in(whole(answer)) for answer in answers}
    for kind in (*GONE, *HIDDEN, KEPT):
        if "threads/" in client.get(f"{pages}/threads", params={"q": mark(kind)}).text.partition("<main")[2]:
            seen[f"a search for {kind}"] = {kind}
    return seen


def commits(site):
    return ["a" * 40, *(issue.pull.sha for issue in site.public.issues.values() if issue.pull)]


def only(allowed, seen):
    """Fail on any secret but the `allowed`, and if one of those is nowhere to be seen."""
    assert {place: found - allowed for place, found in seen.items() if found - allowed} == {}
    assert set().union(*seen.values()) == allowed


@pytest.mark.slow
def test_no_secret_is_anywhere_that_it_does_not_belong(github, new_database, tmp_path, caplog):  # noqa: F811
    caplog.set_level(logging.INFO, "app")
    with Box(new_database(), github.clock, **github.settings()) as box:
        github.hooks.target = box.receive
        site = Site(github, box)
        site.open_to_everyone()
        project = Project(github, box, installed=site.public)
        project.configure(LIVE + "digest:\n  lists: [dev@example.org]\n")
        plant_words(site, project)
        plant_in_ci(site, project)
        project.settle(600)
        github.clock.advance(days=3)

        only({KEPT}, everything_served(site, site.stranger(), PUBLIC))
        only({KEPT}, everything_served(site, site.person(public="admin"), PUBLIC))
        only({KEPT, "transferred"}, everything_served(site, site.operator(), PUBLIC))
        only({*HIDDEN}, everything_served(site, site.operator(), PRIVATE))
        only(set(), {"metrics": found_in(site.script().get("/metrics").raise_for_status().text)})

        comments = [said.body for issue in site.public.present() for said in project.comments(issue)]
        only({KEPT}, {body: found_in(body) for body in comments})
        with post_office.running(tmp_path, "plain") as office:
            mailing = environment(box, smtp_url=office.url, mail_from="triage@example.org")
            assert run("digest", "--repo", PUBLIC, "--week", "2024-W22", "--send", env=mailing).exit_code == 0
            parts = office.mail_to("dev@example.org").walk()
            only({KEPT}, {"digest": found_in([p.get_content() for p in parts if not p.is_multipart()])})
        asked = [
            ["list"],
            ["flakes"],
            ["actions", PUBLIC],
            ["replay", "--last", "--repo", PUBLIC],
            ["doctor"],
        ]
        printed = {
            command[0]: found_in(run(*command, "--json", env=environment(box)).output) for command in asked
        }
        only({KEPT, *HIDDEN}, printed)

        assert run("export", tmp_path / "export", env=environment(box)).exit_code == 0
        only({KEPT, *HIDDEN}, {"export": found_in((tmp_path / "export").read_bytes())})
        assert [kind for kind in FROM_CI if box.tables_that_hold(mark(kind))] == []
        assert run("purge", env=environment(box)).exit_code == 0
        assert {kind: held for kind in GONE if (held := box.tables_that_hold(mark(kind)))} == {}
        if box.store.is_sqlite:
            files = Path(box.store.url.database).parent.glob(Path(box.store.url.database).stem + "*")
            only({KEPT, *HIDDEN}, {file.name: found_in(file.read_bytes()) for file in files})
    assert "is unreadable" in caplog.text
    only(set(), {"log": found_in(caplog.text)})
