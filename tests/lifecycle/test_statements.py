import pytest

from app.events import Ref
from app.lifecycle import keywords, statements


def about(text):
    return [(s.claim, s.ref.number or s.ref.commit, s.firm) for s in statements.read(text, 5) if s.ref]


def in_general(text):
    return [
        s.claim
        for s in statements.read(text, 5)
        if not s.ref and s.claim not in ("talk", "closing", "assent")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Closes via #12, thanks for the fix!",
        "Fixed in https://github.com/example-org/widgets/pull/12",
        "fixed by [the new lock](https://github.com/example-org/widgets/pull/12).",
        "closing, #12 took care of it",
        "This has been resolved on main by #12.",
        "Resolved with the merge of PR #12",
        "#12 fixed this.",
        "**Fixed** by #12",
        "Closing as #12 is merged.",
        "This was fixed by @example-contributor in #12",
        "Done in GH-12",
        "#5 is addressed by #12",
        "Closed through #12",
        "I can't reproduce it now, it was fixed by #12",
        "Thanks! Fixed via #12. Please reopen if it still fails.",
    ],
)
def test_a_plain_statement_names_the_fix(text):
    assert about(text) == [("fix", 12, True)]


@pytest.mark.parametrize("text", ["landed as abc1234", "Fixed in `abc1234`.", "Merged to main as abc1234"])
def test_the_fix_may_be_a_commit(text):
    assert about(text) == [("fix", "abc1234", True)]


@pytest.mark.parametrize(
    "text",
    [
        "May be fixed by #12",
        "Is this fixed by #12?",
        "can we close this issue - it seems to be resolved by the #12, isn't it?",
        "I think this issue can be closed now that #12 has been merged?",
        "Should be fixed by #12",
        "Probably fixed in #12.",
        "Not sure if this was fixed by #12",
    ],
)
def test_a_guess_or_question_is_not_firm(text):
    assert about(text) == [("fix", 12, False)]


@pytest.mark.parametrize(
    "text",
    [
        "This is not fixed by #12",
        "It wasn't resolved in #12.",
        "#12 didn't fix it",
        "#12 does not fix this.",
        "I don't think this was fixed by #12",
        "I thought this was fixed by #12",
        "It was fixed by #12, but that was reverted",
        "Partially fixed by #12",
    ],
)
def test_a_denial_is_no_fix(text):
    assert about(text) == [("not-fix", 12, True)]


@pytest.mark.parametrize(
    "text",
    [
        "This will be fixed by #12",
        "I opened a PR: #12",
        "PR is #12.",
        "Opened #12 to fix this",
        "#12 will fix it",
    ],
)
def test_a_promise_is_a_proposal(text):
    assert about(text) == [("proposal", 12, True)]


def test_a_suggestion_is_not_firm():
    assert about("#12 should fix it") in ([("proposal", 12, False)], [("fix", 12, False)])


def test_what_was_reverted_is_the_cause():
    assert about("Resolved by reverting #12 in #13.") == [("cause", 12, True), ("fix", 13, True)]


@pytest.mark.parametrize(
    "text",
    [
        "> Fixed by #12\n\nAre you sure?",
        "```\nfixed by #12\n```",
        "Write `fixed by #12` in the description",
        'The changelog says "fixed by #12".',
        "~~Fixed by #12~~",
        "<!-- Duplicate of #12 -->",
    ],
)
def test_a_quotation_says_nothing(text):
    assert about(text) == []


@pytest.mark.parametrize(
    "text", ["Like #9, which was fixed by #12", "Related to #12", "- [x] Parser: fixed by #12"]
)
def test_other_talk_of_a_thread_is_a_mention(text):
    assert {claim for claim, _, _ in about(text)} == {"mention"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Duplicate of #12", ("duplicate", 12, True)),
        ("Closing as a dupe of #12.", ("duplicate", 12, True)),
        ("Closing in favour of #12", ("superseded", 12, True)),
        ("Possible duplicate of #12", ("duplicate", 12, False)),
        ("Duplicate of #12?", ("duplicate", 12, False)),
        ("This is not a duplicate of #12", ("not-duplicate", 12, True)),
    ],
)
def test_duplicates(text, expected):
    assert about(text) == [expected]


def test_a_claim_about_two_other_threads_is_not_about_this_one():
    assert about("#9 is a duplicate of #12") == [("mention", 9, True), ("mention", 12, True)]


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("Kindly close the issue.", ["can-close"]),
        ("This one can be closed.", ["can-close"]),
        ("Can we close this?", ["can-close"]),
        ("This can be closed once the release is out", []),
        ("The stream should be closed after use", []),
        ("I don't think this can be closed", ["dispute"]),
        ("Still failing on main.", ["dispute"]),
        ("Is this still happening?", []),
        ("Reopen if it still fails", []),
        ("Cannot reproduce both locally and on CI. closing.", ["not-reproducible"]),
        ("This is working as intended.", ["not-planned"]),
        ("This has been fixed on main.", ["fixed"]),
        ("The test is disabled for now.", ["test-disabled"]),
    ],
)
def test_statements_that_name_nothing(text, claims):
    assert in_general(text) == claims


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("Fixes #1", ["closes"]),
        ("CLOSES: #1", ["closes"]),
        ("resolves https://github.com/example-org/widgets/issues/1", ["closes"]),
        ("Fixes #1, #2", ["closes", "addresses"]),
        ("Fixes #1 and fixes #2", ["closes", "closes"]),
        ("Fix for issue #1", ["addresses"]),
        ("This does not fix #1", ["denies"]),
        ("Partially fixes #1", ["mentions"]),
        ("Addresses the Windows portion of #1", ["mentions"]),
        ("Fixes #1 for macOS", ["tries"]),
        ("This might fix #1", ["tries"]),
        ("Follow-up to #1", ["mentions"]),
        ("Fix a typo from #1", ["mentions"]),
        ("<!-- e.g. Fixes #1 -->", []),
    ],
)
def test_what_a_pull_request_does(text, roles):
    assert [role for _, role in keywords.roles(text, "github.com")] == roles


def test_a_keyword_can_name_another_repository():
    assert list(keywords.roles("Fixes acme/gears#3", "github.com")) == [(Ref(3, repo="acme/gears"), "closes")]
