import pytest

from app.duplicates.rules.documents import describe
from app.duplicates.rules.index import Index
from tests.duplicates.example_index import query

FORM = """### Describe the bug
{}
### Checklist
I searched the existing issues, read the contributing guide and tried the latest release.
### Environment
Linux, Python, installed with pip inside a virtual environment, default configuration.
"""
TIMEOUT = "TimeoutError: payment gateway did not answer"
LEAK = (
    "Memory grows without bound in the image cache",
    "Thumbnails are never evicted, so the worker is killed.",
)


def failure(test, error):
    return f"```\nFAILED tests/test_orders.py::{test} - {error}\n```"


def first(earlier, new, *, author="example-second", earlier_author="example-first", at="2024-03-03", **more):
    index = Index()
    for key, text in enumerate(earlier):
        index.add(key, describe(*text), created_at="2024-03-01", author=earlier_author)
    best, *others = query(index, describe(*new), at=at, author=author, **more)
    assert not any(other.confident for other in others)
    return best


def test_same_test_with_the_same_error_even_much_later():
    earlier = ("CI is red", failure("test_checkout", TIMEOUT))
    best = first([earlier], ("Nightly job broke", failure("test_checkout", TIMEOUT)), at="2025-06-01")
    assert best.confident
    assert best.reasons[:2] == ("same test", "same error")


@pytest.mark.parametrize(
    ("test", "error"), [("test_refund", TIMEOUT), ("test_checkout", "KeyError: missing basket row")]
)
def test_another_test_or_another_error_is_not_sure(test, error):
    best = first([("CI is red", failure("test_checkout", TIMEOUT))], ("CI is red", failure(test, error)))
    assert not best.confident


def test_an_error_convinces_only_while_it_is_rare():
    log = "```\nerror: cannot relocate symbol table of shared archive\n```"
    earlier, new = ("Cannot relocate symbol table", log), ("Relocating the shared archive fails", log)
    assert first([earlier], new).confident
    assert not first([earlier] * 8, new).confident


def test_an_error_that_two_reports_merely_quote_is_not_sure():
    log = "```\nerror: cannot relocate symbol table of shared archive\n```"
    earlier = ("Linking breaks on ARM", f"Cross builds for the router stop here.\n{log}")
    new = ("Linking messages lack colour", f"This would be easier to read in red.\n{log}")
    best = first([earlier], new)
    assert best.score >= 0.75
    assert "same error" in best.reasons
    assert not best.confident


def test_the_same_report_twice_points_at_the_original():
    best = first([LEAK, LEAK], LEAK, author="example-first", at="2024-03-01T09:00:00Z")
    assert (best.key, best.confident) == (0, True)


def test_siblings_by_one_author_are_not_sure():
    body = "The helper in billing is deprecated, and the standard library has a replacement."
    earlier, new = (
        ("Remove the legacy clock helper", body),
        ("Remove the legacy clock helper in billing", body),
    )
    assert first([earlier], new).confident
    assert not first([earlier], new, author="Example-First").confident
    assert not first([earlier], new, author=None, at="2024-03-01T09:00:00Z").confident


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Export is broken", "Login is broken"),
        ("Release 1.1.0", "Release 1.1.1"),
        ("Fails on Java 8", "Fails on Java 9"),
    ],
)
def test_fillings_of_one_form_are_not_sure(one, other):
    assert not first([(one, FORM.format("See the title."))], (other, FORM.format("See the title."))).confident


def test_an_author_is_not_told_of_an_issue_they_named():
    assert not first([LEAK], LEAK, mentioned=[0]).confident


def test_a_copy_with_one_word_of_the_title_exchanged_is_a_sibling_even_if_both_bodies_have_both():
    body = "The helpers parseDate and parseTime come from a library that is abandoned. We need our own."
    assert not first([("Write our own parseDate", body)], ("Write our own parseTime", body)).confident


def test_two_faults_with_one_pasted_set_up_are_not_sure():
    script = "```\nsession = Session(load('resnet.bin'), threads=4, arena=True)\nsession.run(batch)\n```"
    best = first([("Inference is slow", script)], ("Memory is never given back", script))
    assert best.score >= 0.5
    assert not best.confident


def test_a_title_that_a_job_files_every_week_is_not_sure():
    report = ("Nightly benchmark regression on the CPU backend", "")
    assert first([report], report).confident
    assert not first([report] * 2, report).confident
    assert not first([LEAK], LEAK, author="example-first", at="2024-03-08").confident


@pytest.mark.parametrize("text", [("test", ""), (".", "Please describe the problem here.")])
def test_issues_that_say_nothing_are_not_one_problem(text):
    assert not first([text], text).confident


def test_missing_headers_are_one_error_only_if_the_header_is_the_same():
    def report(title, home, header):
        return title, f"```\n/home/{home}/net.c:3:10: fatal error: {header}: No such file or directory\n```"

    earlier = report("Build fails", "one", "zlib/config.h")
    assert "same error" in first([earlier], report("Build fails", "other", "zlib/config.h")).reasons
    best = first([earlier], report("Build fails", "other", "curl/easy.h"))
    assert ("same error" in best.reasons, best.confident) == (False, False)


@pytest.mark.parametrize(
    "error",
    [
        "src/net.c:3:10: fatal error: {}/config.h: No such file or directory",
        "ModuleNotFoundError: No module named '{}'",
    ],
)
def test_reports_in_the_same_words_are_not_sure_if_their_errors_differ(error):
    def report(name):
        return "The build fails on Ubuntu", f"I cloned it and ran make.\n```\n{error.format(name)}\n```"

    assert first([report("zlib")], report("zlib")).confident
    assert not first([report("zlib")], report("curl")).confident


def test_an_error_that_every_start_prints_joins_nothing():
    log = "```\nlibEGL error: failed to load driver iris for the graphics device\nListening on port 80\n```"
    earlier = ("Export to CSV loses accents", f"Names come out garbled.\n{log}")
    best = first([earlier], ("Printing shows a blank page", f"Only white paper comes out.\n{log}"))
    assert ("same error" in best.reasons, best.sureness) == (True, 0)


@pytest.mark.parametrize("title", ["[BUG]", "Bug report"])
def test_the_title_that_a_new_form_fills_in_is_no_subject(title):
    earlier, new = "The white page hurts at night.", "Signing in waits for a name lookup."
    assert first([(title, FORM.format(earlier))], (title, FORM.format(new))).sureness == 0


AGENDA = "Please add your topics for the meeting on 2024-03-{} below. We meet in the usual room."
STEPS = "Update the changelog, tag the commit, publish the wheels and announce it on the mailing list."
NIGHTLY = "The nightly build failed. See the run for details and restart it once it is mended.\nJob: {}"


@pytest.mark.parametrize("authors", [(None, None), ("example-a", "example-a"), ("example-a", "example-b")])
@pytest.mark.parametrize("at", ["2024-03-01T00:05:00Z", "2024-03-08", None])
@pytest.mark.parametrize(
    ("earlier", "new"),
    [
        (("Weekly meeting agenda", AGENDA.format(15)), ("Weekly meeting agenda", AGENDA.format(22))),
        (("Release version 1.4", STEPS), ("Release version 1.4.1", STEPS)),
        (
            ("Nightly build failed", NIGHTLY.format("linux")),
            ("Nightly build failed", NIGHTLY.format("windows")),
        ),
        (("Add type hints to the parser", STEPS), ("Add type hints to the parser tests", STEPS)),
    ],
)
def test_a_copy_with_a_detail_changed_is_one_of_a_series(earlier, new, at, authors):
    assert first([earlier], new, at=at, earlier_author=authors[0], author=authors[1]).sureness == 0


@pytest.mark.parametrize("at", ["2024-03-02", None])
def test_what_one_account_posts_each_day_or_at_unknown_times_is_routine(at):
    report = ("Nightly build failed", NIGHTLY.format("linux"))
    assert first([report], report, at=at).confident
    assert not first([report], report, at=at, author="example-first").confident


def test_two_people_with_one_short_title_and_no_body_mean_one_thing():
    report = ("Login button does nothing", "")
    assert first([report], report).confident
    assert not first([report], report, author=None).confident


def test_an_issue_that_points_at_another_is_more_likely_a_follow_up():
    new = ("Image cache memory grows without bound", "The worker is killed after a day.")
    assert first([LEAK], new, mentioned=[99]).sureness < first([LEAK], new).sureness
