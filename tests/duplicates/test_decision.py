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
    earlier, new = ("Linking breaks on ARM", log), ("Linking fails after the upgrade", log)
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
    best = first([LEAK, LEAK], LEAK, author="example-first")
    assert (best.key, best.confident) == (0, True)


def test_siblings_by_one_author_are_not_sure():
    body = "It is deprecated, and the standard library has a replacement."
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
