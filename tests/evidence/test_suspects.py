import pytest

from app.events import Ref
from app.evidence import suspects


@pytest.mark.parametrize(
    "text",
    [
        "These became the slowest tests after the vendored library being removed in #12 .",
        "Regression from #12",
        "Introduced by PR #12, I think.",
        "I'm not sure if this is caused by #12.",
        "It doesn't build, probably broken by #12",
        "#12 seems to have broken the build",
        "The job has been failing since #12 landed.",
        "Reverting #12 fixes it.",
        "Since #12 it no longer compiles.",
        "This started after #12 was merged.",
        "It is not caused by #11, but I suspect #12.",
    ],
)
def test_a_blamed_pull_request(text):
    assert suspects.find(text) == [Ref(number=12)]


@pytest.mark.parametrize(
    "text",
    [
        "This is not caused by #12.",
        "I don't think it was introduced by #12",
        "I doubt that #12 is the culprit",
        "#12 didn't cause this",
        "It still fails after #12.",
        "It no longer fails since #12.",
        "Reverting #12 does not fix it.",
        "We can tidy this after #12.",
        "Use the builder introduced in #12.",
        "The slowdown is tracked at #12",
        "It fails after the upgrade described in #12",
        "May be fixed by #12",
        "It is broken on master as of #12.",
        "I first thought it was caused by #12, but it is older.",
        "I see the following CI error in #12",
        "~I have bisected it down to #12.~ That was luck.",
        "This issue should be addressed by the new RPC introduced by #12.",
        'Since #12 we no longer "leak that detail".',
        "Following the merge of #12, we'll throw an error there.",
        "It removes `error-index` from the targets due to #12.",
        "#12 was caused by a relaxed check.",
        "Pull requests that have failed due to this: #12",
        "> caused by #12\n\nWhy?",
        "```\ncaused by #12\n```",
    ],
)
def test_denials_dates_and_other_peoples_words_blame_nothing(text):
    assert suspects.find(text) == []


def test_commits_and_links():
    assert suspects.find("I bisected it to `abc1234`.") == [Ref(commit="abc1234")]
    assert suspects.find("abc1234 is the first bad commit") == [Ref(commit="abc1234")]
    link = "Caused by [this tweak](https://github.com/example/app/pull/7)."
    assert suspects.find(link) == [Ref(number=7, repo="example/app")]


@pytest.mark.parametrize(
    "text",
    [
        "Regression range: abc1234..def5678",
        "It got slower between abc1234 and def5678.",
        "Bisected to https://github.com/example/app/compare/abc1234...def5678",
    ],
)
def test_a_range_gives_both_ends(text):
    assert suspects.find(text) == [Ref(commit="abc1234"), Ref(commit="def5678")]
