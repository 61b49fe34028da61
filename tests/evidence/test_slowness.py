import time

import pytest

from app.evidence.slowness import got_slower


@pytest.mark.parametrize(
    "text",
    [
        "Performance regression in the parser",
        "Start-up time has regressed",
        "Imports got much slower",
        "Sorting is 3x slower since #12",
        "These became the slowest tests after the vendored library was removed in #12",
        "2.4 is five times slower than 2.3",
        "Widgets 2.4 is slower than it was",
        "Loading in Widgets 2.4 takes longer compared to Widgets 2.3",
        "Upgrading from Widgets 2.1 to 2.2 gives a 12% slowdown",
        "Very slow after upgrading",
        "It used to take 2 seconds",
        "Throughput dropped by half",
        "The build time went up",
        "Significant slowdown in v2.1",
        "Performance degradation in 3.2.0",
    ],
)
def test_what_got_slower(text):
    assert got_slower(text)
    assert got_slower("A problem", f"Hello.\n\n{text}.")


@pytest.mark.parametrize(
    "text",
    [
        "Speed up the parser",
        "Sorting is slow",
        "The GPU is four times slower than the CPU",
        "Widgets 2.4 is slower than Gadgets 1.9",
        "It is slow, and takes 3.5 s",
        "It slows down after ten thousand rows",
        "Add benchmarks to catch performance regressions",
        "Add a performance regression test",
        "There is no performance regression",
        "This would make it slower than before",
        "Memory regression since #12",
        "It was slow, but has been fast since #12",
        "> Performance regression",
    ],
)
def test_what_did_not(text):
    assert not got_slower("A problem", text)


def test_measurements_count_only_as_a_before_and_after():
    def runs(*sides):
        return "\n\n".join(
            f"{words}\n```\n{seconds}s call     a.py::test_sum\n```" for words, seconds in sides
        )

    assert got_slower("Sums", runs(("Before:", "1.00"), ("After:", "9.00")))
    assert not got_slower("Sums", runs(("Before:", "9.00"), ("After:", "1.00")))
    assert not got_slower("Sums", runs(("On Linux:", "1.00"), ("On Windows:", "9.00")))


@pytest.mark.parametrize("piece", ["slow ", "perf ", "after ", "a 1.1 ", "time ", "1."])
def test_hostile_text_is_read_quickly(piece):
    started = time.process_time()
    got_slower("slow", ("slow " + piece * 100 + "\n\n") * 300)
    assert time.process_time() - started < 1
