from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from app.bot.rules import comment_text
from app.bot.rules.facts import Checks, Explanation, Facts, Failure, Gap, History, Issue, LabelReason, Related
from app.evidence.timings import Timing

TEST = "tests/test_resize.py::test_ratio"
MARKUP = [
    *"`|\\\n\r <>*_[]()!#&\x00\u202e\u2028",
    "```",
    "@example-team",
    "Fixes #1",
    "https://example.org/x.png",
    "<img src=x>",
    "-->",
    comment_text.MARKER,
    "\n/triage explain\n",
]


def everywhere(text, times=1):
    """Facts with `text` in each place that a stranger can fill."""
    return Facts(
        related=(Related(Issue(1, "open"), stated_by=text),),
        history=(History(text, (Issue(2, "open"),)),),
        timings=(Timing(text, 1, 2, text + "?", "pytest"),) * times,
        ci=Checks(
            text,
            tuple(Failure(text, verdict, text, (), text) for verdict in ("new", "new-error", "known-flake"))
            * times,
            (text,) * times,
            (text,) * times,
            (Gap(text, text + "?", text, (text,) * times),) * times,
        ),
        explain=Explanation((LabelReason(text, "yes", 0.9, (text,)),), (text,) * times),
    )


def outside_code(markdown):
    """The structure of a text as it is rendered, and its words but for those in code spans."""
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    tokens = [token for block in blocks for token in block.children or [block]]
    return [(token.type, "" if token.type == "code_inline" else token.content) for token in tokens]


@given(st.lists(st.sampled_from(MARKUP) | st.text(max_size=3), min_size=1, max_size=12).map("".join))
@example("x\\")
@settings(max_examples=50)
def test_a_strangers_text_stays_inside_its_code_span(text):
    text = text or " "
    body = comment_text.render(everywhere(text))
    assert outside_code(body) == outside_code(comment_text.render(everywhere("plain")))
    assert "@example" not in body
    assert body.count(comment_text.MARKER) == 1

    green = [comment_text.render(Facts(ci=Checks("a", finished=(job,)))) for job in (text, "plain")]
    assert outside_code(green[0]) == outside_code(green[1])

    history = History(text, flakes=2)
    for ours, plain in zip(
        comment_text.new_issue(history, [text]),
        comment_text.new_issue(History("x", flakes=2), ["x"]),
        strict=True,
    ):
        assert outside_code(ours)[1:] == outside_code(plain)[1:]


def test_any_amount_of_text_fits_in_a_comment():
    assert len(comment_text.render(everywhere("long " * 1000, times=200))) < 65_536


def test_nothing_to_tell_is_no_comment():
    assert comment_text.render(Facts()) is None


def test_the_whole_text_of_a_comment_on_an_issue():
    facts = Facts(
        related=(Related(Issue(12, "open"), reasons=("same test", "same error")),),
        history=(History(TEST, (Issue(9, "open"), Issue(3, "closed", 7)), runs=1200, flakes=4),),
        timings=(Timing(TEST, 18.79, 671.0, "s", "pytest", ordered=True),),
    )
    assert comment_text.render(facts).split("\n\n")[:-1] == [
        "<!-- triagebox:comment -->",
        "**This may have been reported before**",
        "- #12 (open): same test; same error",
        f"**History of** `{TEST}`",
        "- Reported in #9 (open) and #3 (closed via #7).\n- In CI it has flaked in 4 of 1,200 runs.",
        "**Timings reported here**",
        "| What | Before | After | Change |\n| --- | --: | --: | --: |\n"
        f"| `{TEST}` | 18.79 s | 671 s | 35.7× slower |",
    ]


def test_runs_in_no_known_order_are_not_called_before_and_after():
    assert "Before" not in comment_text.render(Facts(timings=(Timing(TEST, 1, 2, "s", "pytest"),)))


def test_a_broken_build_is_not_green_nor_only_flaky():
    flake = (Failure(TEST, "known-flake"),)
    assert "the tests pass" not in comment_text.render(Facts(ci=Checks("a" * 40, failed_jobs=("compile",))))
    assert "1 test failed**" in comment_text.render(
        Facts(ci=Checks("a" * 40, flake, failed_jobs=("compile",)))
    )
