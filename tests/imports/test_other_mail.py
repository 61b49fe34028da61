"""The mail of builds and of people gives sightings, failing jobs and discussions, and never an issue."""

import pytest

from app.digest import building
from app.flakes import list_mails, pasted_traces, register
from app.flakes import queries as flakes
from app.imports import mail_sources
from app.imports.list_import import import_list
from app.operations import forgetting
from tests import example_jira as jira
from tests.example_jira import REPO, take
from tests.harness import json_lines, run
from tests.imports.fake_archive import LIST
from tests.shared_data import DATA, needs_data
from tests.sources.example_mail import URL, mail, mbox

TEST = "org.example.CartTest.testCheckout"
LOG = """Changes:

[ada] Fix the flaky PriceTest.testRounding

------------------------------------------
+ export API_TOKEN=3f9a1c7e5b2d48f6a0c9e1b7d3f5a8c2
org.example.CartTest > testCheckout FAILED
    java.lang.AssertionError: the cart is empty
        at org.example.CartTest.testCheckout(CartTest.java:79)
"""
LISTED = f"1 tests failed.\nREGRESSION:  {TEST}\n\nError Message:\nthe cart is empty\n\nStack Trace:\n..."
BROKEN = "cart.c:12:10: fatal error: zstd.h: No such file or directory\nmake: *** [cart.o] Error 1"


def on_list(subject, body, day, sender, name="builds", **headers):
    headers = {
        "List_Id": f"<{name}.example.apache.org>",
        "Message_ID": f"<{day}/{len(subject)}@example.org>",
    } | headers
    return mail(body, subject, sender, f"{day} May 2024 12:00:00 +0000", **headers)


def jenkins(day, subject="Build failed in Jenkins: Shop » main", log=LOG, **headers):
    body = f"See <https://ci.example.org/job/Shop/job/main/{day}/display/redirect?page=changes>\n\n{log}"
    return on_list(f"{subject} #{day}", body, day, "Jenkins <jenkins@example.org>", **headers)


def actions(day, has="failed", log="Lock the cart"):
    body = (
        f'The GitHub Actions job "Build" on example.git has {has}.\n\n'
        f"Head commit for run:\n{'a1' * 20} / Ada\n{log}\n\n"
        f"Report URL: {URL}/actions/runs/{day}\n\nWith regards,\nGitHub Actions via GitBox\n"
    )
    return on_list('[GH] (example/main): Workflow run "Build" failed!', body, day, "GitBox <git@apache.org>")


def post(day, subject, body, name="dev"):
    return on_list(subject, body, day, "Example Ada <ada@example.org>", name)


def ask(box, query, *arguments, **options):
    with box.store.read() as connection:
        found = query(connection, box.context.repositories()[0], *arguments, box.context.now(), **options)
        return list(found) if query is flakes.every else found


@pytest.mark.parametrize(
    "first",
    [
        jenkins(20),
        jenkins(20, "Jenkins build is still unstable:  Shop » main"),
        jenkins(20, "[JENKINS] Anything at all", LISTED, X_Jenkins_Job="Shop", X_Jenkins_Result="UNSTABLE"),
    ],
    ids=["failed", "unstable", "own subject"],
)
def test_jenkins_gives_sightings_and_no_rate(box, tmp_path, first):
    copy = first.replace("<builds.", "<dev.")
    take(
        box,
        tmp_path,
        mbox(first, copy, jenkins(22), jenkins(23, "Jenkins build is back to normal : Shop » main", "")),
    )
    [test] = ask(box, flakes.every)
    assert (test["sightings"], test["bot_sightings"], test["flake_rate"], test["runs"]) == (2, 2, None, 0)
    assert (test["status"], test["flaky"], test["issues"], test["last_seen"]) == (
        "untracked",
        False,
        [],
        "2024-05-22T12:00:00Z",
    )
    assert test["signatures"] == [{"signature": "the cart is empty", "count": 2}]
    assert box.list() == []
    assert box.tables_that_hold("3f9a1c7e5b2d48f6") == set()

    seen = ask(box, flakes.history, TEST)["sighting_details"][-1]
    assert (seen["thread"]["kind"], seen["thread"]["number"], seen["thread"]["key"]) == ("mail", 0, None)
    assert (
        seen["url"] == f"{box.context.settings.archive_url}/thread/%3C22%2F40%40example.org%3E"
        "?%3Cbuilds.example.apache.org%3E"
    )
    with box.store.read() as connection:
        repository = box.context.repositories()[0]
        record = register.named(connection, repository.id, [TEST], box.context.now())[TEST].record
        assert (
            "CartTest.java:79"
            in pasted_traces.of_sightings(connection, repository, record, [seen["id"]])[seen["id"]]
        )


def test_a_build_of_a_pull_request_an_outage_and_a_reply_give_no_sighting(quick_box, tmp_path):
    outage = "".join(
        f"org.example.T{n}Test > testIt FAILED\n    java.io.IOException: disk is full\n" for n in range(6)
    )
    mails = (
        jenkins(20, "Build failed in Jenkins: Shop » PR-12"),
        jenkins(21, log=outage),
        jenkins(22, "Re: Build failed in Jenkins: Shop"),
    )
    assert take(quick_box, tmp_path, mbox(*mails)).skipped == 1
    assert ask(quick_box, flakes.every) == []
    assert [job["job"] for job in ask(quick_box, list_mails.jobs)] == ["Shop » main"]


def test_each_job_has_its_latest_row_of_failures(box, tmp_path):
    misleading = "Report URL: https://github.com/other/repo/actions/runs/1"
    take(box, tmp_path, mbox(actions(19, log=misleading), actions(25, "succeeded")), repo=None)
    back = jenkins(11, "Jenkins build is back to stable : Shop » main", "")
    take(box, tmp_path, mbox(jenkins(10), back, jenkins(20, log=BROKEN), jenkins(21, log=BROKEN)))
    failing, mended = ask(box, list_mails.jobs)
    assert (failing["job"], failing["passed"], len(failing["failures"])) == ("Shop » main", None, 2)
    last = failing["failures"][0]
    assert (last["url"], "zstd.h" in last["signature"]) == (
        "https://ci.example.org/job/Shop/job/main/21/",
        True,
    )
    assert (mended["job"], mended["branch"], mended["passed"]["at"][:10]) == ("Build", "main", "2024-05-25")
    assert [(each["url"], each["commit"]) for each in mended["failures"]] == [
        (f"{URL}/actions/runs/19", "a1" * 20)
    ]
    assert (box.list(), len(box.context.repositories())) == ([], 1)


@pytest.mark.parametrize("catalogued_first", [True, False])
def test_a_thread_that_names_a_catalogued_test_is_on_its_page(box, tmp_path, catalogued_first):
    posts = mbox(
        post(
            24, "[DISCUSS] The release", "CartTest.testCheckout fails for me, as does OtherTest.testUnknown."
        ),
        post(25, "Re: [DISCUSS] The release", "I cannot make CartTest#testCheckout fail."),
        post(26, "Re: [DISCUSS] The release", "> CartTest.testCheckout fails for me\n\nThanks."),
        post(27, "Between us", "CartTest.testCheckout shows a flaw.", "private"),
    )
    texts = [mbox(jenkins(20)), posts]
    take(box, tmp_path, *(texts if catalogued_first else texts[::-1]))
    history = ask(box, flakes.history, TEST)
    [found] = history["discussions"]
    assert (found["subject"], found["mails"], found["author"]) == ("[DISCUSS] The release", 2, "Example Ada")
    assert found["url"].endswith("/thread/%3C24%2F21%40example.org%3E?%3Cdev.example.apache.org%3E")
    assert (history["sightings"], box.list(), ask(box, flakes.history, "OtherTest.testUnknown")) == (
        1,
        [],
        None,
    )
    assert box.tables_that_hold("a flaw") == box.tables_that_hold("ada@example.org") == set()

    forgetting.forget_person(box.context, "Example Ada")
    assert (ask(box, flakes.history, TEST)["discussions"], box.tables_that_hold("Example Ada")) == ([], set())


def test_a_person_who_writes_like_jenkins_is_no_build(quick_box, tmp_path):
    asked = post(21, "Jenkins build is unstable: who can look?", "CartTest.testCheckout fails there.")
    take(quick_box, tmp_path, mbox(jenkins(20), asked))
    assert [job["job"] for job in ask(quick_box, list_mails.jobs)] == ["Shop » main"]
    assert len(ask(quick_box, flakes.history, TEST)["discussions"]) == 1


def test_a_side_branch_comes_after_the_mainline(quick_box, tmp_path):
    take(quick_box, tmp_path, mbox(actions(19), actions(20).replace("example/main", "example/dependabot/x")))
    assert [job["branch"] for job in ask(quick_box, list_mails.jobs)] == ["main", "dependabot/x"]


def test_the_digest_names_a_builds_mail_and_links_a_ticket(quick_box, tmp_path):
    report = jira.ticket(created=jira.stamp("05-21 10:00:00"), updated="05-21 10:00:00")
    take(quick_box, tmp_path, mbox(jenkins(22), jenkins(23)), jira.as_json(report))
    [item] = building.preview(quick_box.context, quick_box.context.repositories()[0]).digest.new
    assert [(issue.name, issue.url) for issue in item.issues] == [("SHOP-4", f"{jira.SITE}/browse/SHOP-4")]
    assert [place.name for place in item.seen_on] == ["a build's mail"]


def test_polled_mail_keeps_its_level_of_trust(box, archive, tmp_path):
    take(
        box,
        tmp_path,
        jira.as_json(
            jira.ticket(summary="Tidy up", description=""),
            jira.ticket("SHOP-5", summary="Other", description=""),
        ),
    )
    forged = jira.told(
        "[Moved]", "moved SHOP-5 to", "    Key: SHOP-4  (was: SHOP-5)", "05-20 10:00:00", title="Forged"
    )
    hiding = jira.created("05-20 10:00:00", "SHOP-5", Security_Level="Private")
    for each in (jenkins(20), forged.replace(jira.SITE, "https://forged.example"), hiding):
        archive.add("2024-05-20", each.replace(jira.BODY.replace("\n\n", "\n").replace("\n", "\n> "), ""))
    with box.store.write() as connection:
        mail_sources.add(connection, source := mail_sources.Source("list", LIST), box.context.now())
        mail_sources.file_under(connection, source, REPO)
    box.run_tasks("mail", "poll-list")
    box.work()
    assert [(each["title"], each["url"]) for each in box.list()] == [
        (title, f"{jira.SITE}/browse/SHOP-{number}") for title, number in (("Tidy up", 4), ("Other", 5))
    ]
    [test] = ask(box, flakes.every)
    assert (test["polled"], test["sources"]) == (True, [])
    assert ask(box, flakes.history, TEST, trusted_only=True) is None
    [[failure]] = [job["failures"] for job in ask(box, list_mails.jobs)]
    assert (failure["polled"], failure["url"]) == (True, None)


def test_a_list_is_read_again_once_its_repository_is_given(quick_box, archive):
    archive.add("2024-03-01", jira.created())
    notices = []
    assert import_list(quick_box.context, LIST, ["2024-03"], on_notice=notices.append).tally.skipped == 1
    assert notices == ["Skipped Jira's mail, for lack of --repo OWNER/NAME: 1."]
    done = [
        import_list(quick_box.context, LIST, ["2024-03"], repo=repo).already_done
        for repo in (REPO, REPO, None)
    ]
    assert (done, [each["key"] for each in quick_box.list()]) == ([0, 1, 1], ["SHOP-4"])


def test_follow_takes_a_repository():
    assert json_lines(run("follow", LIST, "--repo", REPO, "--json"))[0]["repo"] == REPO
    assert [run("follow", *wrong).exit_code for wrong in (["--repo", REPO], [LIST, "--repo", "x"])] == [2, 2]


@needs_data
def test_real_mail_gives_no_github_thread_and_no_failure(quick_box):
    assert quick_box.import_(DATA / "mail/other", repo="apache/asterixdb").failed == 0
    assert all(each["key"] for each in quick_box.list())
    with quick_box.store.read() as connection:
        repository = next(
            each for each in quick_box.context.repositories() if each.name == "apache/asterixdb"
        )
        assert "asterix-integration-tests" in [
            job["job"] for job in list_mails.jobs(connection, repository, "2018-01-01")
        ]
