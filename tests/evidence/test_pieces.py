"""A long text that is read in pieces gives what it gives whole."""

import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis import analyze_file
from app.evidence import pieces, timings
from app.evidence.log import Log

FRAGMENTS = [
    *("\n", "\n", "\n", "\r", "\r\n", "  ", "\t", "\xa0", "word", "🥊", "\ud800", "\ufeff"),
    *("\x1b[31m", "␛[0m", "[0m", "[32m", "{code}", "{{", "}}", "[12:00:00] ", "2024-01-01T12:00:00Z"),
    *("[Pipeline] { (Branch: a)", "[a] ", "7: ", ": Test command: "),
]
TABLE = "| Name | Before | After |\n|---|---|---|\n" + "".join(
    f"| parse{n} | 1 ms | 3 ms |\n" for n in range(900)
)
CHATTER = "Compiling a module 🥊\n\n" * 2000


def whole_and_cut(read, size):
    whole = read()
    with patch.object(pieces, "SIZE", size):
        return whole, read()


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.text("ab\n", max_size=9), max_size=9), st.integers(1, 6))
def test_pieces_are_the_text_cut_after_lines(chunks, size):
    with patch.object(pieces, "SIZE", size):
        *full, last = pieces.of(chunks)
    assert "".join([*full, last]) == "".join(chunks)
    assert all(piece.endswith("\n") and len(piece) >= size for piece in full)
    assert "\n" not in last[size:]


@settings(max_examples=400, derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_a_log_has_the_same_rows(text):
    def read():
        log = Log(text)
        return [(log[row], log.line(row), log.is_red(row)) for row in range(len(log))], log.find("word")

    whole, cut = whole_and_cut(read, 1)
    assert cut == whole


def test_the_head_of_a_log_is_its_head_after_jenkins_notes_are_gone():
    text = f"\x1b[8mha:{'A' * pieces.SIZE}\x1b[0mStarted\n10:00:00  Traceback\n"
    assert Log(text).rows(0, 2) == ["Started", "Traceback"]


@pytest.mark.parametrize(
    "parts",
    [
        [TABLE],
        ["Before:\n", "real\t0m1.0s\n", "After:\n", "real\t0m3.0s\n"],
        ["Benchmark 1: make\n", "  Time (mean ± σ):      2.0 s ±  0.1 s\n"],
    ],
)
@pytest.mark.parametrize(
    "chatter", [CHATTER, CHATTER.replace("\n\n", "\n") * 20], ids=["blank lines", "none"]
)
def test_timings_are_the_same_however_far_apart(parts, chatter):
    text = chatter.join(["", *parts, ""])
    whole, cut = whole_and_cut(lambda: timings.find_in_pieces(list(pieces.of([text]))), 7000)
    assert cut == whole == timings.find(text) != []


@pytest.mark.parametrize("ending", ["\n\n", "\n"])
def test_a_large_log_is_never_held_as_one_wide_string(tmp_path, ending):
    log, failure = tmp_path / "build.log", "FAILED tests/test_a.py::test_b - OSError: no room 🥊\n"
    log.write_text(failure, "utf-8")
    analyze_file(log)  # Loads the rules.
    log.write_text(
        f"2024-01-01T12:00:00Z Compiling one of very many modules{ending}" * 90_000 + failure, "utf-8"
    )
    tracemalloc.start()
    try:
        assert list(analyze_file(log).failed_tests) == ["tests/test_a.py::test_b"]
        assert tracemalloc.get_traced_memory()[1] < 3 * log.stat().st_size
    finally:
        tracemalloc.stop()
