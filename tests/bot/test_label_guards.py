from app.bot.rules.label_guards import LabelEvent, against_adding, against_removing
from tests.examples import MAINTAINER, at


def change(minute, added, by_us=False):
    return LabelEvent(
        "flaky-test", added, "example-triagebox[bot]" if by_us else MAINTAINER, at(minute), by_us
    )


def test_only_a_later_request_overrides_a_removal():
    events = [change(0, True, by_us=True), change(5, False)]
    for asked_at in (None, at(4), at(5)):
        assert against_adding(events, asked_at) == f"{MAINTAINER} removed this label"
    assert against_adding(events, at(6)) is None
    assert against_adding([change(0, True, by_us=True), change(5, False, by_us=True)]) is None


def test_only_the_bots_own_label_comes_off_unasked():
    assert against_removing([change(0, True, by_us=True)]) is None
    assert against_removing([]) is not None
    theirs = [change(0, True, by_us=True), change(1, False), change(5, True)]
    assert against_removing(theirs) == against_removing(theirs, at(4)) == f"{MAINTAINER} added this label"
    assert against_removing(theirs, at(6)) is None
