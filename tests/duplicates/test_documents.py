import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.duplicates.rules import marks, words
from app.duplicates.rules.boilerplate import MAX_BODY
from app.duplicates.rules.documents import Document, describe
from app.duplicates.rules.mentions import issue_key, mentioned_numbers

REPORT = """It fails about once a day.

```
FAILED tests/test_orders.py::test_checkout - ConnectionError: payment gateway refused port 5012
```
"""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("readTimeout", "read_timeout"),
        ("crashes", "Crashing"),
        ("the crash at 0x7ffe12 in 3fa9c01d", "crash"),
    ],
)
def test_spellings_give_the_same_terms(one, other):
    assert words.terms(one) == words.terms(other) != []


def test_an_identifier_matches_its_words_and_itself():
    assert set(words.terms("HTTP client pool")) < set(words.terms("HTTPClientPool"))


def test_versions_share_their_series_only():
    assert len(set(words.terms("2.3.4")) & set(words.terms("2.3.5"))) == 1
    assert not set(words.terms("2.3.4")) & set(words.terms("4.3.2"))


def test_text_without_spaces_matches_in_part():
    assert set(words.terms("编译失败")) <= set(words.terms("升级之后编译失败了" * 12))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(), st.text())
def test_any_text_survives_storage(title, body):
    document = describe(title, body)
    assert Document.from_bytes(document.to_bytes()) == document


def test_marks_survive_storage_and_no_text_does():
    document = describe("Checkout is flaky", REPORT)
    stored = document.to_bytes()
    assert document.tests
    assert document.signatures
    assert Document.from_bytes(stored) == document
    assert b"checkout" not in stored.lower()
    assert b"gateway" not in stored


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda b: b[:3], "cut short"),
        (lambda b: b[:-1], "length"),
        (lambda b: b"\xff\xff" + b[2:], "version"),
    ],
)
def test_damaged_bytes_are_refused(damage, message):
    with pytest.raises(ValueError, match=message):
        Document.from_bytes(damage(describe("Checkout", REPORT).to_bytes()))


def test_line_ends_and_hard_spaces_change_nothing():
    varied = "\ufeff" + REPORT.replace("\n", "\r\n").replace(" ", "\u00a0")
    assert describe("Checkout", varied) == describe("Checkout", REPORT)


def test_template_instructions_and_text_past_the_limit_are_not_read():
    assert describe("Crash", "<!-- Please describe the bug -->") == describe("Crash", "")
    assert describe("Crash", "a " * MAX_BODY + "zebra") == describe("Crash", "")


def test_signatures_ignore_numbers():
    assert describe("", REPORT).signatures == describe("", REPORT.replace("5012", "6001")).signatures


def test_an_error_below_a_generic_one_is_kept():
    lead = "error: internal compiler error: unexpected panic\nthread 'main' panicked at '{}', a.rs:1"
    one, other = (
        describe("", lead.format(text)) for text in ("no entry found for key", "capacity overflow here")
    )
    assert set(one.signatures) - set(other.signatures)


def test_a_bare_test_name_fits_any_class_but_classes_must_agree():
    bare, cart, order = (
        describe(f"{name} is flaky", "").tests
        for name in ("testTotal", "CartTest.testTotal", "OrderTest.testTotal")
    )
    assert marks.share_test(bare, cart)
    assert not marks.share_test(cart, order)


def test_mentions_are_the_authors_own_and_of_this_repository():
    body = "Like #1, Example/Shop#2, bug 3 and other/repo#4.\n\n> see #5\n\n```\n#6\n```"
    assert mentioned_numbers("", body, "example/shop") == {1, 2, 3}
    assert mentioned_numbers("Tracking", " ".join(f"#{number}" for number in range(1, 30))) == set()


def test_a_ticket_is_a_mention_and_a_standard_is_not():
    body = "The SHA-256 of a UTF-8 name is wrong (CVE-2024-1), as in https://jira.example.org/browse/SHOP-4."
    assert mentioned_numbers("Like SHOP-3", body) == {issue_key("SHOP", 3), issue_key("SHOP", 4)}


def test_an_address_is_a_mention_even_where_a_form_fences_the_answer():
    body = "```shell\nI met a similar issue (https://github.com/example/shop/issues/7) before.\n```"
    assert mentioned_numbers("", body, "example/shop") == {7}
