import pytest

from app.labels.rules.model import Subject, shipped
from app.labels.rules.reading import read


@pytest.mark.parametrize(
    ("body", "meaning", "written"),
    [
        ("**Reproduces locally?:**\nNo", "not Reproduces locally?:", "Reproduces locally?: No"),
        ("**Reproduces locally?:** no, never", "not Reproduces locally?:", "Reproduces locally?: no"),
        ("### Is this a flaky test?\r\n\r\nYes", "flaky test?", "Is this a flaky test? Yes"),
        ("h3. Does it pass on retry?\n*Yes*", "pass on retry?", "Does it pass on retry? Yes"),
        (
            "- [x] Performance improvement\n- [ ] Bug fix",
            "Performance improvement",
            "Performance improvement",
        ),
    ],
)
def test_an_answer_stands_for_a_statement(body, meaning, written):
    opening = read(body)
    assert (opening.answers, opening.prose) == (((meaning, written),), ())


@pytest.mark.parametrize(
    "sentence",
    [
        "No test passes on the first try.",
        "No, it is slow only after the cache has been dropped.",
        "Is it slow? Yes, it takes an hour to open one file.",
    ],
)
def test_a_sentence_that_begins_like_an_answer_is_still_read(sentence):
    assert read(f"### What happened?\n\n{sentence}").prose == (sentence,)


def test_a_field_for_the_report_is_read_although_it_asks_for_a_version():
    body = (
        "### Describe the bug, with your version and platform\n\nIt no longer compiles.\n\n### Version\n\n2.1"
    )
    assert read(body).prose == ("It no longer compiles.",)


def applied(title, body):
    model = shipped()
    return {v.name for v in model.judge([Subject(title, body)])[0] if v.score >= model.cutoffs[v.name].apply}


@pytest.mark.parametrize(("answer", "labels"), [("Yes", {"flaky-test"}), ("No", set())])
def test_the_answer_decides_and_not_the_question(answer, labels):
    assert applied("CartTest.testTotal fails", f"### Is the test flaky?\n\n{answer}") == labels


def test_a_checklist_labels_nothing():
    body = "- [x] Bug fix\n- [ ] Performance improvement\n- [ ] Flaky test\n\nAffects performance: no"
    assert applied("Round the total half to even", body) == set()


@pytest.mark.parametrize(
    "question", ["Did you build from source?", "Is the app slow?", "Are the tests flaky?"]
)
def test_a_no_asserts_no_fault(question):
    assert applied("Problem", f"### {question}\n\nNo") == set()


@pytest.mark.parametrize("answer", ["Does it fail every time? No", "Does it pass on retry? Yes"])
def test_a_question_under_a_tests_name_is_about_that_test(answer):
    assert applied("CartTest.testTotal fails", answer) == {"flaky-test"}


@pytest.mark.parametrize(
    ("body", "sentence"),
    [
        ("**Version**\n2.0\n\n{}", "It does not compile with GCC 14."),
        ("{}", "Latest version: startup is 5x slower"),
        ("{}", "# It fails intermittently, about 2 of 20 runs"),
        ("{}\n<details>\n<summary>Commits</summary>\n<ul>\n<li>Fix build failure</li>", "Bumps cc."),
    ],
)
def test_the_authors_sentences_are_told_from_what_is_around_them(body, sentence):
    assert read(body.format(sentence)).prose == (sentence,)
