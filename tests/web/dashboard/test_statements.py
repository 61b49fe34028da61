"""Each statement about a test appears where its facts hold, and not in the nearest scenes without them."""

import html
import re
from pathlib import Path

import pytest
from jinja2 import nodes

from app.cli.display import flakes as terminal
from app.clones.rules.entries import Entry
from app.events import Ref
from app.flakes import ci_results, flake_corrections
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.views import statements
from app.web.dashboard.templating import environment
from tests.examples import DAY, MAINTAINER, at, closed, comment, merged, opened, pull, reopened
from tests.flakes.example_runs import (
    OTHER_ERROR,
    TEST,
    TIMEOUT,
    configure,
    declare,
    flaked,
    history,
    on_pulls,
    ran,
    report,
    repository,
    view,
)

NAME = "WidgetTest.testSpin"
BOT = "example-bot"
ISSUE = opened(1, 0, f"{NAME} is flaky")
FIX = pull(2, 10, f"Fix flaky {NAME}", "Fixes #1")
SKIP = pull(2, 10, f"Disable {NAME}")
FIXED = (ISSUE, FIX, merged(2, 20), closed(1, 20))
DISABLED = (ISSUE, SKIP, merged(2, 20))
LATER = opened(9, 91 * DAY)


def aside(minute, words=f"{NAME} is flaky.", **fields):
    return pull(5, 1), comment(5, minute, words, **fields)


def runs(count, start=100, error=None, **run):
    def record(box):
        for minute in range(start, start + count):
            ran(box, f"c0ffee{minute}", minute, error, **run)

    return record


def fails(count=3, start=100, **run):
    return runs(count, start, TIMEOUT, **run)


def flakes_at(*minutes):
    return lambda box: [flaked(box, f"f1a4e{minute:02}", minute) for minute in minutes]


def decided(function, *arguments):
    return lambda box: function(box.context, repository(box), NAME, *arguments, MAINTAINER)


def in_files(source="clone", **removal):
    return lambda box: declare(
        box, Entry(f"org.example.{NAME}", "WidgetTest.java", True, "testSpin", source=source, **removal)
    )


def with_another(*minutes, error=TIMEOUT):
    """`testStop` flakes beside it on these commits, among twenty on which neither does."""

    def record(box):
        history(box, "." * 20, start=1000)
        for minute in minutes:
            for attempt, shown in enumerate((error, None), 1):
                run = Run(f"b07b{minute:03}", "main", attempt=attempt, at=at(minute))
                ci_results.record_run(
                    box.context, repository(box), [report(testSpin=shown, testStop=shown)], run
                )

    return record


def on_two_platforms(windows, linux):
    return lambda box: [history(box, windows, job="windows"), history(box, linux, job="linux")]


def other_test(error):
    body = f"```\n[ERROR] WidgetTest.testStop:12 {error}\n```"
    return opened(1, 0, "WidgetTest.testStop is flaky", body), pull(2, 10, "Seal it last", "Fixes #1")


SCENES = {
    "never passed": (fails(),),
    "began to flake": (lambda box: history(box, "." * 30 + "f.ff.f"),),
    "got worse": (lambda box: history(box, "..f" + "." * 40 + "ff.fff.ff"),),
    "always flaked": (lambda box: history(box, "f...f..f...f...f..f."),),
    "only on Windows": (on_two_platforms("ffffff", "......"),),
    "on both platforms": (on_two_platforms("ffffff", ".....f"),),
    "on three pull requests": (lambda box: on_pulls(box, 0, DAY, 3 * DAY),),
    "on three, others merged": (pull(7), merged(7, 2 * DAY), lambda box: on_pulls(box, 0, DAY, 3 * DAY)),
    "with another": (with_another(10, 20, 30),),
    "once with another": (with_another(10, error="expected 1 but was 2"),),
    "another was fixed": (*other_test(TIMEOUT), merged(2, 20), closed(1, 20), flakes_at(30)),
    "another is not fixed": (*other_test(TIMEOUT), flakes_at(30)),
    "another error was fixed": (*other_test(OTHER_ERROR), merged(2, 20), closed(1, 20), flakes_at(30)),
    "reported": (ISSUE,),
    "filed by a bot": (opened(1, 0, f"{NAME} is flaky", actor=BOT),),
    "unsigned": aside(5, actor=None),
    "seen on a pull request": aside(5),
    "only named": aside(5, f"Please look at {NAME}."),
    "state unknown": (comment(1, 5, "Hello.", thread_kind="issue", title=f"{NAME} is flaky"),),
    "repaired unseen": (SKIP, merged(2, 20)),
    "fix proposed": (ISSUE, FIX),
    "fix abandoned": (ISSUE, FIX, closed(2, 20)),
    "fixed": FIXED,
    "fixed on 7.x": (ISSUE, pull(2, 10, f"[7.x] Fix flaky {NAME}"), merged(2, 20)),
    "fixed, seen": (*FIXED, *aside(30)),
    "fixed, flaked": (*FIXED, flakes_at(30)),
    "fixed, seen on 7.x": (*FIXED, comment(1, 30, "Failed again on 7.x.")),
    "fixed, seen, quiet": (*FIXED, *aside(30), LATER),
    "fixed, reopened": (*FIXED, reopened(1, 30)),
    "fixed, reopened by a bot": (*FIXED, reopened(1, DAY, actor=BOT)),
    "fixed, reverted": (*FIXED, pull(3, 30, "Revert #2"), merged(3, 40)),
    "fixed, revert proposed": (*FIXED, pull(3, 30, "Revert #2")),
    "fixed, few runs": (*FIXED, flakes_at(1, 3, 5), runs(2)),
    "fixed, many runs": (*FIXED, flakes_at(1, 3, 5), runs(12)),
    "fixed, broken": (*FIXED, fails()),
    "broken, fixed": (*FIXED, fails(start=1)),
    "broken": (runs(2, 0), fails()),
    "failed twice": (ISSUE, fails(2)),
    "broken on 7.x": (ISSUE, fails(branch="7.x")),
    "flaked": (flakes_at(1), fails(5, pull=7)),
    "disabled": DISABLED,
    "disabled, closed": (*DISABLED, closed(1, 30)),
    "disabled on 7.x": (ISSUE, SKIP, merged(2, 20, base_branch="7.x")),
    "muted": (ISSUE, comment(1, 5, "Muted on main.")),
    "mute asked for": (ISSUE, comment(1, 5, "Should it be muted?")),
    "held off": (opened(1, 0, f"DISABLED {NAME}"),),
    "held off, closed": (opened(1, 0, f"DISABLED {NAME}"), closed(1, 30)),
    "quiet": (ISSUE, LATER),
    "given up": (ISSUE, closed(1, 10, reason="not_planned")),
    "closed as fixed": (ISSUE, closed(1, 10, reason="completed", via=Ref(2))),
    "dismissed": (ISSUE, decided(flake_corrections.dismiss)),
    "snoozed": (ISSUE, decided(flake_corrections.snooze, "2030-01-01")),
    "in a clone": (ISSUE, in_files()),
    "in a tree": (ISSUE, in_files("tree")),
    "pasted": (ISSUE, comment(1, 5, "```\nWidgetTest > testSpin() FAILED\n```")),
    "configured": (ISSUE, lambda box: configure(box, patterns=["WidgetTest.*"])),
    "removed": (*FIXED, in_files(removed_at=at(30), removed_in="abc1234" * 5)),
    "found gone": (ISSUE, in_files("tree", removed_at=at(30))),
    "class": (opened(1, 0, "WidgetTest is flaky"),),
    "two of a name": (ISSUE, *(opened(n, n, f"org.p{n}.{NAME} is flaky") for n in (3, 4))),
}

# The statement, words that only it has, a scene in which it appears, and those in which it must not.
ROWS = [
    ("broken", "fails every time on the mainline", "broken", "failed twice", "broken on 7.x"),
    ("fix-untried", "no run since is known", "broken, fixed", "fixed, broken"),
    ("returned", "on code that has the fix", "fixed, flaked", "fixed, seen", "fixed, broken"),
    ("possibly-returned", "may not have the fix", "fixed, seen", "fixed, flaked", "fixed, seen on 7.x"),
    (
        "fixed",
        "no later failure",
        "fixed",
        "fixed, broken",
        "fixed, reverted",
        "fixed, reopened",
        "fixed on 7.x",
    ),
    (
        "fix-failed",
        "seen failing after it was called fixed",
        "fixed, seen, quiet",
        "fixed, reopened",
        "quiet",
    ),
    ("reopened", "that was reopened later", "fixed, reopened", "fixed", "fixed, seen, quiet"),
    ("reverted", "Its fix was reverted by #3", "fixed, reverted", "fixed, revert proposed"),
    ("disabled", "It was disabled by #2", "disabled", "disabled on 7.x", "muted"),
    ("said-disabled", "that it is disabled.", "muted", "mute asked for", "held off"),
    ("held-off", "for as long as #1 is open", "held off", "held off, closed", "muted"),
    ("forgotten", "left to bring it back", "disabled, closed", "disabled"),
    (
        "untracked",
        "No open issue tracks it",
        "seen on a pull request",
        "reported",
        "state unknown",
        "only named",
    ),
    ("tracked", "It is tracked in #1", "reported", "state unknown", "given up"),
    ("state-unknown", "whether #1 is open or closed", "state unknown", "reported"),
    ("fix-proposed", "A fix is proposed in", "fix proposed", "fix abandoned", "fixed, revert proposed"),
    ("last-seen", "last failure on record", "quiet", "reported", "broken"),
    ("given-up", "closed with no known fix", "given up", "quiet", "fixed, seen, quiet", "closed as fixed"),
    ("silence", "Silence does not prove", "quiet", "fixed", "fixed, reverted"),
    ("removed", "left the repository in abc1234", "removed", "found gone", "fixed", "in a clone"),
    ("found-gone", "no longer in the repository", "found gone", "removed", "in a tree"),
    ("unlisted", "not in the register", "only named", "broken", "seen on a pull request"),
    ("broken-first", "Broken tests come first", "broken", "broken on 7.x", "reported"),
    (
        "harm",
        "Harm 2.00, from 1 report (1.00), 1 pull request hit (1.00)",
        "seen on a pull request",
        "only named",
    ),
    ("no-harm", "it has no failure on record", "repaired unseen", "reported", "only named"),
    ("weighted", "counts a twentieth, as it is fixed", "fixed", "reported"),
    ("not-called-flaky", "halved, as nobody calls it flaky", "broken", "reported", "flaked"),
    ("release-broken", "On 7.x it fails every time", "broken on 7.x", "broken", "fixed, seen on 7.x"),
    ("release-failed", "On 7.x it has failed 1 time", "fixed, seen on 7.x", "fixed, seen", "fixed on 7.x"),
    ("release-fixed", "On 7.x it was fixed", "fixed on 7.x", "fixed, seen on 7.x"),
    ("release-disabled", "On 7.x it was disabled", "disabled on 7.x", "disabled", "fixed on 7.x"),
    ("dismissed", "It is dismissed", "dismissed", "snoozed"),
    ("snoozed", "snoozed until 1 Jan 2030", "snoozed", "dismissed"),
    ("scope", "name none of its tests", "class", "reported"),
    ("ambiguous", "fits several tests", "two of a name", "reported"),
    ("guess", "The name is a guess", "reported", "flaked", "in a clone", "pasted", "configured"),
    ("from-ci", "Known from CI", "flaked", "reported"),
    ("from-clone", "Known from a clone", "in a clone", "in a tree"),
    ("from-tree", "Known from the repository's files", "in a tree", "in a clone"),
    ("from-pasted", "Known from pasted output", "pasted", "reported"),
    ("from-configuration", "Known from the configuration", "configured", "reported"),
    (
        "clean-runs",
        "2 clean runs since the fix",
        "fixed, few runs",
        "fixed",
        "fixed, flaked",
        "fixed, broken",
    ),
    ("convincing", "That is convincing", "fixed, many runs", "fixed, few runs"),
    ("not-yet-convincing", "would be convincing", "fixed, few runs", "fixed, many runs", "fixed"),
    ("broke", "It passed at c0ffee0 and has failed since", "broken", "never passed", "began to flake"),
    ("began", "began to fail after", "began to flake", "got worse", "always flaked", "reported"),
    ("worsened", "began to fail more often", "got worse", "began to flake", "always flaked"),
    ("first-reported", "It was first reported", "reported", "flaked", "began to flake"),
    ("symptom", "1 failure shows a time-out", "flaked", "reported"),
    ("only-on", "failed only on Windows: 6 of 6 builds", "only on Windows", "on both platforms", "flaked"),
    (
        "likely-flaky",
        "in 3 runs of 3 pull requests on 3 days",
        "on three, others merged",
        "on three pull requests",
    ),
    ("no-rate", "Failures alone give no rate", "on three, others merged", "flaked"),
    ("fails-with", "together with WidgetTest.testStop (3 times)", "with another", "once with another"),
    ("same-cause", "one of 2 tests that fail with", "with another", "once with another"),
    (
        "fixed-alike",
        "was fixed by #2 Seal it last",
        "another was fixed",
        "another is not fixed",
        "another error was fixed",
    ),
    ("row", "3 failing commits in a row", "broken", "broken on 7.x"),
    ("rate", "50% of 2 runs flaked", "flaked", "reported", "broken"),
    ("by-people", "by people", "reported", "filed by a bot", "unsigned", "broken"),
    ("by-bots", "1 report by bots", "filed by a bot", "reported"),
    ("by-unknown", "1 unsigned report", "unsigned", "reported"),
    ("pulls-hit", "1 pull request hit", "seen on a pull request", "fix proposed"),
    ("time-lost", "of CI time lost", "flaked", "broken"),
    ("flake", "Flaked in CI", "flaked", "broken"),
    ("failure", "Failed in CI", "broken", "flaked"),
    ("sighting", "reported it in #5", "seen on a pull request", "only named"),
    ("reopening", f"{BOT} reopened #1", "fixed, reopened by a bot", "fixed, reopened"),
    ("said", "said that it is disabled, in #1", "muted", "mute asked for", "held off"),
    ("landed", "Fix merged: #2", "fixed", "fix proposed", "fixed on 7.x"),
    ("landed-elsewhere", "Fix merged into 7.x", "fixed on 7.x", "fixed"),
    ("proposed", "Fix proposed: #2", "fix proposed", "fix abandoned", "fixed on 7.x"),
    ("abandoned", "closed with no known merge", "fix abandoned", "fix proposed"),
    ("closed", "Closed as not planned: #1", "given up", "state unknown", "fixed, reopened"),
    ("no-history", "No report, flake or change", "only named", "broken"),
]


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_has_its_statements_and_not_those_of_its_neighbours(quick_box, visit, monkeypatch, scene):
    for step in SCENES[scene]:
        step(quick_box) if callable(step) else quick_box.take(step)
    made = set()

    def noting(key, *rest):
        made.add(key)
        return statement(key, *rest)

    statement = statements.Statement
    monkeypatch.setattr(statements, "Statement", noting)
    name = "WidgetTest" if scene == "class" else NAME
    lines = "\n".join(terminal.history(view(quick_box, flakes.history, name, quick_box.context.now())))
    page = visit(quick_box).get("/test", params={"name": name})
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", page.text)).split())
    for key, words, present, *absent in ROWS:
        if scene == present:
            assert (key in made, words in text, words in lines) == (True, True, True), key
        elif scene in absent:
            assert (key in made, words in text, words in lines) == (False, False, False), key


def test_every_statement_has_a_row_and_every_scene_a_use():
    assert [key for key, *_ in ROWS] == list(statements.TEMPLATES)
    assert all(len(row) >= 4 for row in ROWS)
    assert {scene for row in ROWS for scene in row[2:]} == set(SCENES)


def test_the_page_has_no_sentence_of_its_own():
    source = Path(environment.get_template("pages/test.html").filename).read_text()
    tree = environment.parse(source)
    markup = " ".join(each.data for each in tree.find_all(nodes.TemplateData))
    texts = [*re.split(r"<[^>]*>", markup), *(str(each.value) for each in tree.find_all(nodes.Const))]
    assert [text for text in texts if re.search(r"[a-z)]\.(?:\s|$)", text)] == []


LIST_ROWS = [
    ("fails every time on the mainline", "broken", "failed twice"),
    ("broken on 7.x", "broken on 7.x", "broken"),
    ("flake rate 50.0% (9.5% to 90.5%) in 2 runs", "flaked", "reported"),
    ("fixed by #2", "fixed", "fixed, broken", "fixed, reverted", "fixed on 7.x"),
    ("fix reverted by #3", "fixed, reverted", "fixed, revert proposed"),
    ("disabled by #2", "disabled", "disabled on 7.x"),
    ("its issue is closed", "disabled, closed", "disabled"),
    ("runs since", "fixed, few runs", "fixed, broken"),
    ("1 pull request hit", "seen on a pull request", "fix proposed"),
]


@pytest.mark.parametrize("scene", sorted({scene for row in LIST_ROWS for scene in row[1:]}))
def test_the_terminals_list_says_only_what_is_so(quick_box, scene):
    for step in SCENES[scene]:
        step(quick_box) if callable(step) else quick_box.take(step)
    [test] = view(quick_box, flakes.every, quick_box.context.now())
    line = terminal.entry(test)[1]
    for words, present, *absent in LIST_ROWS:
        if scene == present or scene in absent:
            assert (words in line) is (scene == present), words


def test_what_is_broken_leads_the_overview_the_list_and_the_builds(quick_box, visit):
    quick_box.take(opened(1, 0, "OtherTest.testRoll is flaky"), comment(1, 200, "Failed again."))
    fails()(quick_box)
    fails(start=110, branch="7.x")(quick_box)
    client = visit(quick_box)
    for path in ("", "/builds"):
        text = client.get(f"{client.base_url}".rstrip("/") + path).text
        assert "It fails every time on the mainline" in text
        assert "On 7.x it fails every time" in text
    listed = client.get("/tests").text
    assert listed.index("badge is-broken") < listed.index("badge is-active")
    assert "also on 7.x" in listed
    assert TEST in client.get("/tests", params={"status": "broken"}).text


def test_only_what_got_slower_is_on_the_page_of_slowdowns(quick_box, visit):
    titles = ["Performance regression in the parser since 2.1", "Performance: speed up the slow parser"]
    quick_box.take(*(opened(number, number, title) for number, title in enumerate(titles, 1)))
    assert [[label["name"] for label in each["labels"]] for each in quick_box.list()] == [["performance"]] * 2
    text = visit(quick_box).get("/slowdowns").text
    assert [title in text for title in titles] == [True, False]
