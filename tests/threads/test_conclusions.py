"""What closed a thread, how it came out and whether it could be closed, from events to JSON."""

from dataclasses import replace

import pytest

from app.events import Ref, Repo
from tests import examples
from tests.examples import DAY, NAME, REPORTER, closed, comment, commit, merged, opened, pull, reopened

FIX = [pull(12, 10, body="Fixes #1"), merged(12, 60)]
LANDED = [pull(12, 10), merged(12, 60, commit="abc1234def")]
REVERT = [pull(13, 100, 'Revert "An example change"', "Reverts #12"), merged(13, DAY)]
BOT = "example-ci[bot]"
TIMED_OUT = [
    comment(1, 60 * DAY, "This issue was closed because it has been inactive for 60 days.", actor=BOT),
    closed(1, 60 * DAY, actor=BOT),
]


def conclude(box, *events):
    # One at a time, so that each thread must be brought up to date by its neighbours.
    for event in (opened(1), *events):
        box.take(event)
    return box.show(f"{NAME}#1")


def via(thread):
    found = thread["closed_via"]
    return found and (found["number"] or found["commit"], found["certainty"])


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([*FIX, closed(1, 60)], (12, "stated")),
        ([closed(1, 60), *reversed(FIX)], (12, "stated")),
        ([*FIX, closed(1, 3 * DAY)], (12, "stated")),
        ([*FIX, closed(1, 60, via=Ref(13))], (13, "confirmed")),
        ([comment(1, 60, "Fixed by #12\n/close"), closed(1, 60.1, actor="prow-robot")], (12, "stated")),
        ([commit(60, "Lock the queue\n\nFixes #1"), closed(1, 60)], ("abc1234def", "stated")),
        ([commit(60, "Lock the queue (#12)\n\nFixes #1"), closed(1, 60)], (12, "stated")),
        ([comment(1, 59, "Closes via #12"), closed(1, 60)], (12, "stated")),
        ([closed(1, 60), comment(1, 62, "For the record, fixed by #12")], (12, "stated")),
        ([*LANDED, closed(1, DAY), comment(1, 9 * DAY, "For the record, fixed by #12")], (12, "inferred")),
        ([comment(1, 59, "The option was removed in #12, so closing."), closed(1, 60)], (12, "inferred")),
        (
            [comment(1, 59, "Fixed by #12"), closed(1, 60), comment(1, 9 * DAY, "Still fails for me")],
            (12, "stated"),
        ),
        ([comment(1, 9, "Fixed by #12"), comment(1, 9 * DAY, "Thanks!"), closed(1, 9 * DAY)], (12, "stated")),
        ([*LANDED, closed(1, DAY, via=Ref(commit="abc1234def"))], (12, "confirmed")),
        ([closed(1, DAY, via=Ref(commit="abc1234def")), *LANDED], (12, "confirmed")),
        ([comment(1, DAY, "Fixed in abc1234"), closed(1, DAY), *LANDED], (12, "stated")),
        ([*FIX, closed(1, 60, via=Ref(commit="fedcba9876"))], (12, "stated")),
        ([FIX[0], closed(12, 60, actor="merge-bot"), closed(1, 60, actor="merge-bot")], (12, "inferred")),
        (
            [
                FIX[0],
                comment(12, 60, "Merged as abc1234.", actor=BOT),
                closed(12, 60, actor=BOT),
                closed(1, 61),
            ],
            (12, "stated"),
        ),
        (
            [*LANDED, *REVERT, comment(1, 2 * DAY, "Fixed by reverting #12."), closed(1, 2 * DAY)],
            (13, "inferred"),
        ),
        ([comment(1, 59, "landed as abc1234"), closed(1, 60)], ("abc1234", "stated")),
        (
            [comment(1, 9, "May be fixed by #11"), comment(1, 59, "Fixed by #12"), closed(1, 60)],
            (12, "stated"),
        ),
        (
            [pull(12, 10, body="For #1"), merged(12, 60), comment(1, DAY, "This was fixed"), closed(1, DAY)],
            (12, "inferred"),
        ),
        ([comment(1, 9, "Opened #12."), closed(1, DAY, actor="bors")], (12, "inferred")),
        ([comment(1, 59, "Was this fixed by #12?"), closed(1, 60)], (12, "inferred")),
        ([pull(12, 10, body="See #1"), merged(12, 60), closed(1, 60.1)], (12, "inferred")),
        (
            [pull(12, 10, body="Fixes #1"), closed(12, 60, merge_unknown=True), closed(1, 60)],
            (12, "inferred"),
        ),
        (
            [*FIX, closed(1, 60), reopened(1, 99), comment(1, 200, "Fixed by #13"), closed(1, 201)],
            (13, "stated"),
        ),
    ],
)
def test_the_closer_is_found(quick_box, events, expected):
    thread = conclude(quick_box, *events)
    assert (via(thread), thread["outcome"], thread["ready_to_close"]) == (expected, "fixed", False)


@pytest.mark.parametrize(
    "events",
    [
        FIX,
        [closed(1, 60)],
        [*FIX, closed(1, 60), reopened(1, 99)],
        [*FIX, closed(1, 60), reopened(1, 99), closed(1, 200)],
        [comment(1, 59, "Fixed by #12"), closed(1, 60), reopened(1, 99), closed(1, 200)],
        [comment(1, 59, "This is not fixed by #12"), closed(1, 60)],
        [comment(1, 59, "> Fixed by #12\n\nNo."), closed(1, 60)],
        [comment(1, 59, "Fixed by #12"), closed(1, 60), pull(12, 10), closed(12, 70)],
        [comment(1, 59, "Fixed by #12"), closed(1, 60), opened(12)],
        [comment(1, 59, "Fixed by #12", actor="example-ci[bot]"), closed(1, 60)],
        [comment(1, 9, "May be fixed by #12"), comment(1, 30, "Still failing for me"), closed(1, 60)],
        [comment(1, 9, "Fixed by #12"), comment(1, 30, "#12 didn't fix it"), closed(1, 60)],
        [pull(12, 10, body="Fixes #1"), closed(12, 60), closed(1, 60)],
        [pull(12, 10, body="See #1"), merged(12, 60), closed(1, DAY)],
        [pull(12, 10, body="Fixes #1"), closed(1, 20), merged(12, 9 * DAY)],
        [*FIX, closed(1, 200 * DAY)],
        [*FIX, closed(1, 9 * DAY, actor="bors")],
        [comment(1, 9, "Opened #12."), closed(1, DAY)],
        [
            comment(1, 9, "Done in #12"),
            comment(1, 9 * DAY, "Ready to stabilise"),
            closed(1, 60 * DAY, actor="bors"),
        ],
        [
            comment(1, 9, "It was removed in #12."),
            comment(1, 10, "We don't want it back. " * 5),
            closed(1, 10),
        ],
        [commit(60, "Fixes #1", branch="wip"), closed(1, DAY)],
        [closed(1, 60), comment(1, 9 * DAY, "For the record, fixed by #12")],
        [closed(1, 20), comment(1, 21, "Fixed by #12"), pull(12, 10), merged(12, 9 * DAY)],
        [
            *LANDED,
            comment(1, 70, "Perhaps fixed by #12?"),
            comment(1, DAY, "No, same trace."),
            closed(1, 3 * DAY),
        ],
        [
            *LANDED,
            comment(1, 70, "Fixed by #12"),
            comment(1, 9 * DAY, "Next we need a schedule."),
            closed(1, 9 * DAY),
        ],
        [*LANDED, comment(1, DAY, "This was caused by #12."), closed(1, DAY)],
        [*LANDED, comment(1, DAY, "Fixed by reverting #12."), closed(1, DAY)],
        [*FIX, *REVERT, closed(1, 2 * DAY)],
        [*LANDED, comment(1, 70, "Could this be fixed by #12?"), *TIMED_OUT],
        [comment(1, 9, "See #12."), closed(1, 10)],
        [comment(1, 10, "I am fairly sure that this will be fixed as part of #12"), closed(1, 10)],
        [comment(1, 10, "I believe the option was deprecated in #12, so we can close this."), closed(1, 10)],
        [
            comment(1, 9, "I believe this is fixed by #12.", actor=REPORTER),
            closed(1, 10),
            comment(1, 11, "No, the overflow is still there."),
        ],
        [*LANDED, comment(1, DAY, "Fixed the bug introduced by #12."), closed(1, DAY)],
        [*LANDED, comment(1, DAY, "Closing. Unrelated, but #12 fixed the docs build."), closed(1, DAY)],
        [pull(12, 10, body="See #1"), merged(12, 60), comment(1, 60, "Won't fix, by design."), closed(1, 60)],
        [pull(12, 10, body="Related to #1, but does not address it."), merged(12, 60), closed(1, 60)],
        [pull(12, 10), closed(12, 20, actor=BOT), comment(1, 59, "Should be fixed by #12."), closed(1, 60)],
        [comment(1, 9, "Probably addressed by example-org/proposals#12"), closed(1, 10)],
    ],
)
def test_nothing_is_invented(quick_box, events):
    assert conclude(quick_box, *events)["closed_via"] is None


def test_keywords_count_only_on_the_default_branch(quick_box):
    backport = examples.pull_json(12, body="Fixes #1", merged=60, base="release-1")
    quick_box.deliver("pull_request", examples.payload("closed", pull_request=backport))
    assert conclude(quick_box)["ready_to_close"] is False


@pytest.mark.parametrize(("reason", "is_ready"), [("reopened", False), (None, True)])
def test_a_fix_does_not_outlast_a_reopen_of_unknown_time(quick_box, reason, is_ready):
    issue = examples.issue_json(1, updated=DAY, state_reason=reason)
    quick_box.deliver("issues", examples.payload("edited", issue=issue))
    assert conclude(quick_box, *FIX)["ready_to_close"] is is_ready


def test_a_backport_is_no_fix_where_the_default_branch_is_unknown(quick_box):
    assert conclude(quick_box, FIX[0], merged(12, 60, base_branch="7.x"))["ready_to_close"] is False


def test_a_commit_and_its_pull_request_are_given_together(quick_box):
    events = [
        comment(1, 9, "See #12"),
        pull(12),
        merged(12, 50, commit="abc1234def"),
        comment(1, 59, "Fixed in abc1234"),
    ]
    found = conclude(quick_box, *events, closed(1, 60))["closed_via"]
    assert (found["number"], found["commit"]) == (12, "abc1234def")


def test_a_fix_in_another_repository_reaches_the_issue(box):
    other = Repo("example-org/gears")
    fix = [pull(3, 10, body=f"Fixes {NAME}#1", repo=other), merged(3, 60, repo=other)]
    box.take(*fix)
    found = conclude(box, closed(1, 60))["closed_via"]
    assert (found["repo"], found["number"]) == ("example-org/gears", 3)


def test_a_fix_in_a_repository_that_turns_private_leaves_the_issue(box):
    public = Repo("example-org/gears", github_id=5, private=False)
    box.take(pull(3, 10, body=f"Fixes {NAME}#1", repo=public), merged(3, 60, repo=public))
    assert conclude(box)["ready_to_close"] is True
    box.take(pull(4, 70, repo=replace(public, private=True)))
    thread = box.show(f"{NAME}#1")
    assert (thread["ready_to_close"], thread["links"]) == (False, [])


def test_a_pull_request_applied_by_hand_is_closed_via_its_commit(quick_box):
    quick_box.take(
        pull(12), closed(12, 60, merge_unknown=True), commit(60, "Lock the queue\n\nThis closes #12")
    )
    assert via(quick_box.show(f"{NAME}#12")) == ("abc1234def", "stated")


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([closed(1, 60)], None),
        ([closed(1, 60, reason="completed")], None),
        ([closed(1, 60, reason="not_planned")], "not-planned"),
        ([closed(1, 60, reason="duplicate")], "duplicate"),
        (
            [comment(1, 59, "Cannot reproduce. Closing."), closed(1, 60, reason="not_planned")],
            "not-reproducible",
        ),
        ([comment(1, 59, "Duplicate of #7"), closed(1, 60)], "duplicate"),
        ([comment(1, 59, "This is fixed on main."), closed(1, 60)], "fixed"),
        (
            [pull(12, 10, "Disable test_rebalance", "Closes #1"), merged(12, 60), closed(1, 60)],
            "test-disabled",
        ),
        ([comment(1, 59, "Duplicate of #7")], None),
        ([comment(1, 59, "Closing in favour of #7"), closed(1, 60)], "superseded"),
        ([comment(1, 59, "Closing in favour of example-org/gears#7"), closed(1, 60)], "moved"),
        ([comment(1, 59, "Please ask on the user mailing list instead."), closed(1, 60)], "moved"),
        (
            [comment(1, 59, "My mistake, I had a typo in my config.", actor=REPORTER), closed(1, 60)],
            "answered",
        ),
        ([comment(1, 59, "Closing due to lack of activity."), closed(1, 60, reason="not_planned")], "stale"),
        ([comment(1, 59, 'Closing as "won\'t fix".'), closed(1, 60)], "not-planned"),
        (TIMED_OUT, "stale"),
        (
            [
                comment(1, 60, "If-else is enough."),
                closed(1, 60),
                comment(1, 61, "Please ask on the forum.", actor="kim"),
            ],
            None,
        ),
        (
            [
                comment(1, 9, "I cannot reproduce this."),
                comment(1, DAY, "Here is a script for it."),
                closed(1, 9 * DAY),
            ],
            None,
        ),
        ([comment(1, 59, "Duplicate of #7", actor=BOT), closed(1, 60, actor=BOT)], None),
        ([*FIX, closed(1, 60), *REVERT], None),
    ],
)
def test_outcome(quick_box, events, outcome):
    assert conclude(quick_box, *events)["outcome"] == outcome


@pytest.mark.parametrize(
    ("events", "names"),
    [
        (FIX, 12),
        ([comment(1, 9, "Can we close this? It seems to be resolved by #12.")], 12),
        ([*LANDED, comment(1, 70, "Fixed by #12."), comment(1, 80, "Thanks!")], 12),
        ([*FIX, *REVERT, pull(14, 2 * DAY, "Revert #13"), merged(14, 3 * DAY)], 12),
        ([comment(1, 9, "Will be fixed by #12"), pull(12), merged(12, 60)], 12),
        ([comment(1, 9, "I think this can be closed")], None),
    ],
)
def test_ready_to_close_with_its_reason(quick_box, events, names):
    thread = conclude(quick_box, *events)
    assert (thread["ready_to_close"], thread["ready_because"]["number"]) == (True, names)
    assert thread["ready_because"]["reason"]


@pytest.mark.parametrize(
    "events",
    [
        FIX[:1],
        [*FIX, comment(1, DAY, "Still happening on main")],
        [*FIX, closed(1, 60), reopened(1, 99)],
        [comment(1, 9, "Fixed by #12, so this can be closed"), pull(12), closed(12, 60)],
        [comment(1, 9, "This can be closed", actor="stale[bot]")],
        [comment(1, 9, "This can be closed"), comment(1, 20, "Please keep this open")],
        [comment(1, 9, "Seems to be resolved by #12, isn't it?")],
        [comment(1, 9, "Can we close this?")],
        [comment(1, 9, "Could someone give the steps? Otherwise I think we should close.")],
        [comment(1, 9, "I opened #12 to fix the first failure. The second has another cause."), *LANDED],
        [comment(1, 9, "Fixed by #12.")],
        [comment(1, 9, "The connection should be closed.")],
        [comment(1, 9, "I think we can close #7.")],
        [comment(1, 9, "This can be closed."), comment(1, 20, "Thanks. Windows crashes though.")],
        [comment(1, 9, "This can be closed."), comment(1, 20, "Thanks!\n```\nFAILED test_a\n```")],
        [comment(1, 9, "Please keep this open for the backport."), *FIX],
        [*LANDED, comment(1, 70, "Fixed by #12 for Linux.")],
        [*FIX, comment(1, DAY, "New failure: build 7 on main", actor=BOT)],
        [pull(12, 10, body="- Fix #1: a crash", actor="renovate[bot]"), merged(12, 60)],
        [FIX[0], merged(12, 60, base_branch="feature/pump")],
        [*FIX, comment(12, DAY, "Reverted in fedcba9876.")],
        [*FIX, pull(13, 100, 'Revert "An example change"'), merged(13, DAY)],
        [pull(13, 100, 'Revert "An example change"'), merged(13, DAY), *FIX],
        [FIX[0], comment(12, 60, "Already fixed in fedcba9876."), closed(12, 60)],
        [*FIX, comment(1, None, "Still failing after that merge.")],
        [comment(1, 9, "We can close this if nobody needs it.")],
        [
            comment(1, 9, "This can be closed"),
            comment(1, 20, "What about the tutorial, which has the same text?"),
        ],
        [comment(1, 9, "Partly fixed by #12"), *LANDED],
        [comment(1, 9, "A similar crash was fixed by #12"), *LANDED],
        [pull(12, 10, body="Might fix #1"), merged(12, 60)],
        [pull(12, 10, body="Fixes part of #1"), merged(12, 60)],
        [pull(12, 10, body="Addresses #1 partially"), merged(12, 60)],
        [*FIX, pull(13, 70, body="Also fixes #1")],
        [*FIX, comment(1, DAY, "Next we should look at the Windows runners.")],
        [*FIX, *REVERT],
        [*REVERT, *FIX],
        [FIX[0], LANDED[1], pull(13, 100, "Undo the lock", "This reverts commit abc1234."), merged(13, DAY)],
        [*FIX, commit(DAY, 'Revert "An example change (#12)"', sha="fedcba9876")],
        [
            commit(60, "Lock it\n\nFixes #1"),
            commit(DAY, "Revert it, see #1\n\nThis reverts commit abc1234def.", "fedcba9876"),
        ],
    ],
)
def test_not_ready_to_close(quick_box, events):
    assert conclude(quick_box, *events)["ready_to_close"] is False


@pytest.mark.parametrize(
    "opening",
    [
        opened(1, title="Tracking issue for the new parser"),
        opened(1, body="- [x] lexer\n- [ ] parser"),
    ],
)
def test_one_fix_does_not_finish_a_list(quick_box, opening):
    quick_box.take(opening, *FIX)
    assert quick_box.show(f"{NAME}#1")["ready_to_close"] is False


def test_a_revert_counts_in_the_batch_that_brings_its_fix(box):
    box.take(opened(1), *FIX, *REVERT)
    assert box.show(f"{NAME}#1")["ready_to_close"] is False


def test_an_issue_closed_in_favour_of_an_earlier_one_repeats_it(quick_box):
    quick_box.take(opened(9), comment(9, 59, "Closing in favour of #7"), closed(9, 60))
    assert (quick_box.show(f"{NAME}#9")["outcome"], originals(quick_box)) == ("duplicate", {9: 7})


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([comment(12, 20, "Fixed, thanks.", actor=REPORTER), closed(12, 60)], None),
        ([comment(12, 20, "Fixed in abc1234.", actor=REPORTER), closed(12, 30)], None),
        ([comment(12, 60, "Landed as abc1234."), closed(12, 60)], "fixed"),
        ([comment(12, 60, "Closing, this was done in #13."), closed(12, 60)], "superseded"),
        ([comment(12, 60, "Closing in favour of #13."), closed(12, 60)], "superseded"),
    ],
)
def test_how_an_unmerged_pull_request_came_out(quick_box, events, outcome):
    quick_box.take(pull(12), *events)
    assert quick_box.show(f"{NAME}#12")["outcome"] == outcome


def test_a_proposed_fix_is_linked_and_on_the_timeline(box):
    thread = conclude(box, *FIX, closed(1, 60))
    assert [(link["type"], link["number"]) for link in thread["links"]] == [("proposed-fix", 12)]
    assert [entry["kind"] for entry in thread["timeline"]] == ["opened", "fix-proposed", "closed"]


def originals(box):
    return {
        t["number"]: link["number"]
        for t in box.everything()
        for link in t["links"]
        if link["type"] == "duplicate"
    }


def test_a_chain_of_duplicates_has_one_original(box):
    for number in (4, 3, 2):
        box.take(opened(number), comment(number, number, f"Duplicate of #{number - 1}"))
    assert originals(box) == {2: 1, 3: 1, 4: 1}
    assert [thread["number"] for thread in box.list()] == [2, 3, 4]


def test_a_circle_of_duplicates_ends_at_the_oldest(box):
    for number, other in ((1, 2), (2, 3), (3, 1)):
        box.take(opened(number), comment(number, number, f"Duplicate of #{other}"))
    assert originals(box) == {2: 1, 3: 1}


def test_a_withdrawn_or_guessed_duplicate_is_none(quick_box):
    quick_box.take(comment(1, 5, "Duplicate of #7"), comment(1, 9, "Sorry, this is not a duplicate."))
    quick_box.take(comment(2, 5, "Maybe a duplicate of #7?"))
    assert originals(quick_box) == {}
    assert [link["type"] for link in quick_box.show(f"{NAME}#2")["links"]] == ["possible-duplicate"]
