"""Tables of timings. The names and figures are invented; the layouts are those of the tools."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.evidence import timings
from app.evidence.slowness import got_slower

BENCHSTAT = """\
pkg: example.org/sieve
            │ build/main/bench.out │              bench.out               │
            │        sec/op        │    sec/op     vs base                │
Lookup-8              400.0n ±  1%   1.000µ ± ∞ ¹  +150.00% (p=0.000 n=10)
Insert-8              1.200m ± 40%   1.900m ± 1%          ~ (p=0.310 n=10)
Sweep-8                2.000 ±  1%    1.000 ± 1%    -50.00% (p=0.000 n=10)
Fresh-8                              5.000n ± 1%
geomean               219.1n         347.9n         +58.77%
¹ need >= 6 samples for confidence interval at level 0.95

            │ build/main/bench.out │              bench.out               │
            │         B/op         │     B/op      vs base                │
Lookup-8                16.00 ± 0%     64.00 ± 0%  +300.00% (p=0.000 n=10)

            │ build/main/bench.out │              bench.out               │
            │         B/s          │     B/s       vs base                │
Sweep-8               1.000Mi ± 0%   2.000Mi ± 0%  +100.00% (p=0.000 n=10)
"""
OLD_BENCHSTAT = """\
name        old time/op    new time/op    delta
Lookup-8       902ns ± 1%    1.80µs ±11%  +99.56%  (p=0.008 n=5+5)
Insert-8      10.0ms ±30%    16.0ms ± 2%     ~     (p=0.222 n=5+5)
[Geo mean]    13.6µs         27.5µs       +99.05%

name        old speed      new speed      delta
Lookup-8     733kB/s ± 4%  1466kB/s ±19%  +99.00%  (p=0.008 n=5+5)

name        old allocs/op  new allocs/op  delta
Lookup-8        1.00 ± 0%      3.00 ± 0%  +200.00%  (p=0.008 n=5+5)
"""
OLD_ASV = """\
       before           after         ratio
     [1a2b3c4d]       [5e6f7a8b]
     <main>           <old-read-path>
!        62.9±1ms           failed      n/a  io.Read.time_big
+      2.00±0.1ms       7.00±0.2ms     3.50  io.Read.time_wide('a b', 2)
+            100M             300M     3.00  io.Read.peakmem_wide
         1.00±1ms         2.00±1ms    ~2.00  io.Read.time_noisy
-      1.00±0.01s          500±2ms     0.50  io.Read.time_long
"""
ASV = """\
| Change | Before [1a2b3c4d] <new-api> | After [5e6f7a8b] <max-old> | Ratio | Benchmark (Parameter) |
|--------|-----------------------------|----------------------------|-------|-----------------------|
| +      | 20.0±0.1μs                  | 50.0±2μs                   |  2.5  | io.Read.time_wide(10) |
| +      | 100M                        | 300M                       |  3    | io.Read.peakmem_wide  |
|        | 1.00±1ms                    | 2.00±1ms                   | ~2.00 | io.Read.time_noisy    |
"""
PYTEST_BENCHMARK = """\
------------------------------------- benchmark: 4 tests -------------------------------------
Name (time in us)                    Min                  Mean            StdDev  OPS (Kops/s)
----------------------------------------------------------------------------------------------
test_pack[a b] (NOW)            400.0000 (1.0)        500.0000 (1.0)    3.0000        2.0000
test_pack[a b] (0001_1a2b3c4)   900.0000 (2.25)     1,000.0000 (2.00)   9.0000        1.0000
test_sort (0001_1a2b3c4)      1,900.0000 (4.75)     2,000.0000 (4.00)   9.0000        0.5000
test_sort (NOW)               5,900.0000 (14.75)    6,000.0000 (12.00)    9.0000      0.1667
----------------------------------------------------------------------------------------------
"""
RUNTIMES = """\
| Method | Job        | Runtime  | N   | Mean       | Error   | Ratio | Allocated | Alloc Ratio |
|------- |----------- |--------- |---- |-----------:|--------:|------:|----------:|------------:|
| **Orbit** | Job-ABCDEF | .NET 10.0 | **10** | **1,500.0 μs** | 9.10 μs |  2.50 |      1 KB |        1.00 |
| Orbit  | Job-GHIJKL | .NET 8.0 | 10  |   600.0 μs | 2.30 μs |  1.00 |      1 KB |        1.00 |
|        |            |          |     |            |         |       |           |             |
| Orbit  | Job-ABCDEF | .NET 10.0 | 99  |   900.0 μs | 9.10 μs |  0.50 |      9 KB |        9.00 |
| Orbit  | Job-GHIJKL | .NET 8.0 | 99  | 1,800.0 μs | 2.30 μs |  1.00 |      1 KB |        1.00 |
"""
TOOLCHAINS = """\
Method | Job | Toolchain | Mean | Error | Ratio
------ | --- | --------- | ---: | ----: | ----:
Orbit | Job-A | \\one\\corerun.exe | 8,50 ns | 0,20 ns | 1,00
Orbit | Job-B | \\two\\corerun.exe | 4,250 ns | 0,10 ns | 0,50
"""
RESULTS_COMPARER = """\
| Slower              | diff/base | Base Median (ns) | Diff Median (ns) | Modality|
| ------------------- | ---------:| ----------------:| ----------------:| -------:|
| Sky.Orbit(n: 100)   |      1.60 |            10.00 |            16.00 | bimodal |

| Faster    | base/diff | Base Median (ns) | Diff Median (ns) | Modality|
| --------- | ---------:| ----------------:| ----------------:| -------:|
| Sky.Land  |      2.00 |           400.00 |           200.00 |         |
"""
AUTO_FILER = """\
Benchmark | Baseline | Test | Test/Base | Test Quality | Edge Detector | Baseline IR | Compare IR | IR Ratio
-- | -- | -- | -- | -- | -- | -- | -- | --
|<ul><li>[Orbit - Duration of single invocation](<https://example.org/a b/Orbit(n%3a 1).html>)</li>\
<li>📝 - [Benchmark Source](<https://example.org/s>)</li></ul> | 800.00 ms | 1.20 secs | 1.50 \
| 0.01 | False | | |
"""
CODSPEED = """\
|     | Mode | Benchmark | `BASE` | `HEAD` | Efficiency |
| --- | ---- | --------- | ------ | ------ | ---------- |
| ❌ | Simulation | [`` test_draw[big-1] ``](https://example.org/b?a=1) | 500 µs | 2,500 µs | -80% |
| ❌ | Memory | `` test_draw[big-1] `` | 1 MB | 3 MB | -66% |
| 🆕 | Simulation | `` test_fresh `` | N/A | 3 ms | N/A |
"""
ALERT = """\
| Benchmark suite | Current: 5e6f7a8b | Previous: 1a2b3c4d | Ratio |
|-|-|-|-|
| `parse` | `3000` ns/iter (`± 12`) | `1000` ns/iter (`± 7`) | `3` |
| `emit` | `100` ops/sec (`±1.2%`) | `300` ops/sec (`±0.7%`) | `3` |
| `emit - allocs/op` | `40` allocs/op | `20` allocs/op | `2` |
"""
BENCHCMP = """\
 name        control ns/iter  variable ns/iter  diff ns/iter   diff %  speedup
 sum::big    1,000 (80 MB/s)  4,000 (20 MB/s)          3,000  300.00%   x 0.25
"""
CRITCMP = """\
group        changes                                main
-----        -------                                ----
parse/big    2.00     24.0±0.10µs        ? ?/sec    1.00     12.0±0.20µs        ? ?/sec
"""
PYPERF = """\
+----------------+---------+-----------------------+
| Benchmark      | py311   | py312                 |
+================+=========+=======================+
| nbody          | 100 ms  | 50.0 ms: 2.00x faster |
+----------------+---------+-----------------------+
| regex          | 10.0 ms | not significant       |
+----------------+---------+-----------------------+
| Geometric mean | (ref)   | 1.41x faster          |
+----------------+---------+-----------------------+
"""
COMPARE_PY = """\
Benchmark                 Time             CPU      Time Old      Time New       CPU Old       CPU New
------------------------------------------------------------------------------------------------------
BM_Copy/8              +0.5000         +0.4000            40            60            40            56
BM_Copy/8_stddev       +3.0000         +3.0000             1             4             1             4
"""
BOX = """\
┌──────────┬────────┬────────┬─────────┐
│ step     │ v2.10  │ v2.9   │ Δ       │
├──────────┼────────┼────────┼─────────┤
│ start up │ 1m 30s │ 45 sec │ 45 sec  │
└──────────┴────────┴────────┴─────────┘
"""
HYPERFINE_EXPORT = """\
| Command | Mean [s] | Min [s] | Max [s] | Relative |
|:---|---:|---:|---:|---:|
| `sift:0.4.9 a \\| wc` | 1.000 ± 0.100 | 0.900 | 1.200 | 1.00 |
| `sift:0.4.8 a \\| wc` | 2.000 ± 0.100 | 1.900 | 2.200 | 2.00 ± 0.09 |
"""

ORDERED = {
    "benchstat": (BENCHSTAT, [("Lookup-8", 0.4, 1, "us"), ("Sweep-8", 2, 1, "s")]),
    "benchstat ascii": (BENCHSTAT.replace("│", "|"), [("Lookup-8", 0.4, 1, "us"), ("Sweep-8", 2, 1, "s")]),
    "codspeed branches": (
        "| | Benchmark | `main` | `revert-old-read` | Change |\n|-|-|-|-|-|\n| ⚡ | `a` | 4 ms | 1 ms | ×4 |",
        [("a", 4, 1, "ms")],
    ),
    "benchstat old": (OLD_BENCHSTAT, [("Lookup-8", 0.902, 1.8, "us")]),
    "benchstat rows": (OLD_BENCHSTAT.partition("\n")[2], [("Lookup-8", 0.902, 1.8, "us")]),
    "asv": (ASV, [("io.Read.time_wide(10)", 20, 50, "us")]),
    "asv old": (
        OLD_ASV,
        [("io.Read.time_wide('a b', 2)", 2, 7, "ms"), ("io.Read.time_long", 1000, 500, "ms")],
    ),
    "asv rows": ("+ 2.00±0.1ms 7.00±0.2ms 3.50 io.Read.time_wide", [("io.Read.time_wide", 2, 7, "ms")]),
    "pytest-benchmark": (
        PYTEST_BENCHMARK,
        [("test_sort", 2000, 6000, "us"), ("test_pack[a b]", 1000, 500, "us")],
    ),
    "benchmarkdotnet": (RUNTIMES, [("Orbit (N=10)", 600, 1500, "us"), ("Orbit (N=99)", 1800, 900, "us")]),
    "benchmarkdotnet toolchains": (TOOLCHAINS, [("Orbit", 8.5, 4.25, "ns")]),
    "benchmarkdotnet comparer": (
        RESULTS_COMPARER,
        [("Sky.Orbit(n: 100)", 10, 16, "ns"), ("Sky.Land", 400, 200, "ns")],
    ),
    "benchmarkdotnet auto-filer": (AUTO_FILER, [("Orbit", 0.8, 1.2, "s")]),
    "codspeed": (CODSPEED, [("test_draw[big-1] (Mode=Simulation)", 500, 2500, "us")]),
    "hyperfine": (HYPERFINE_EXPORT, [("sift:0.4.8 a | wc vs sift:0.4.9 a | wc", 2, 1, "s")]),
    "pyperf": (
        "nbody: Mean +- std dev: [ref] 1.00 sec +- 0.01 sec -> [patch] 500 ms +- 2 ms: 2.00x faster",
        [("nbody", 1000, 500, "ms")],
    ),
    "table alert": (ALERT, [("parse", 1000, 3000, "ns")]),
    "table benchcmp": (BENCHCMP, [("sum::big", 1000, 4000, "ns")]),
    "table critcmp": (CRITCMP, [("parse/big", 12, 24, "us")]),
    "table pyperf": (PYPERF, [("nbody", 100, 50, "ms")]),
    "table compare.py": (COMPARE_PY, [("BM_Copy/8", 40, 60, "units")]),
    "table box": (BOX, [("start up", 45, 90, "s")]),
    "table jira": ("||query||after (ms)||before (ms)||\n|q1|5|20|", [("q1", 20, 5, "ms")]),
    "table tabs": ("case\tmaster\tthis PR\nbig file\t2 s\t500 ms", [("big file", 2000, 500, "ms")]),
    "table no corner": (" | before | after\n-- | -- | --\nopen | 2s | 1s", [("open", 2, 1, "s")]),
    "table of measures": (
        "| | old | new |\n|-|-|-|\n| latency (ms) | 8 | 2 |\n| req/s | 100 | 400 |\n| RSS (MB) | 5 | 9 |",
        [("latency", 8, 2, "ms")],
    ),
    "table with a stranger": ("| | old | new | 差 |\n|-|-|-|-|\n| a | 8s | 2s | 6s |", [("a", 8, 2, "s")]),
    "table of versions": (
        "version | epoch time | step time\n-|-|-\n2.3.0 | 30 s | 90 ms\n2.2.0 | 20 s | 100 ms",
        [("epoch time", 20, 30, "s"), ("step time", 100, 90, "ms")],
    ),
    "table of two pairs": (
        "| n | main gcc | main clang | PR gcc | PR clang |\n|-|-|-|-|-|\n| 5 | 1s | 2s | 3s | 1s |",
        [("n=5 (gcc)", 1, 3, "s"), ("n=5 (clang)", 2, 1, "s")],
    ),
}
SAVED_AS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "fenced": lambda text: f"I ran this:\n```\n{text}\n```\nAny idea?",
    "indented": lambda text: "".join(f"    {line}\n" for line in text.split("\n")),
    "stripped": str.strip,
    "hard spaces": lambda text: text.replace(" ", "\xa0"),
    "logged": lambda text: "".join(
        f"2024-05-01T10:00:00.1234567Z \x1b[32m{line}\x1b[0m\n" for line in text.split("\n")
    ),
}


def figures(text):
    return [(each.name, each.before, each.after, each.unit) for each in timings.find(text)]


def pairs(text):
    return [(each.ratio, each.ordered) for each in timings.find(text) if each.ratio]


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("kind", ORDERED)
def test_only_the_times_that_changed_are_read_and_in_their_order(kind, saved_as):
    text, expected = ORDERED[kind]
    text = SAVED_AS[saved_as](text)
    assert figures(text) == expected
    assert {(each.tool, each.ordered) for each in timings.find(text)} == {(kind.split()[0], True)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Baseline", "With cache"),
        ("main", "HEAD"),
        ("base", "diff"),
        ("1.9.0", "master"),
        ("Python 3.9", "Python 3.10"),
        (".NET Core 3.1", ".NET 5.0"),
        ("w/o patch", "with patch"),
        ("old mean", "new mean"),
        ("Before (total)", "After"),
    ],
)
def test_headings_give_the_order_on_whichever_side_they_stand(old, new):
    assert pairs(f"| case | {old} | {new} |\n|-|-|-|\n| a | 4 ms | 1 ms |") == [(0.25, True)]
    if new != "diff":
        assert pairs(f"| case | {new} | {old} |\n|-|-|-|\n| a | 1 ms | 4 ms |") == [(0.25, True)]


@pytest.mark.parametrize(
    "headings",
    [
        "CPU | GPU",
        "New York | London",
        "Base | Large",
        "torch 1.9 | jax 2.1",
        "0.5 | 0.9",
        "1a2b3c4d | 5e6f7a8b",
        "torch 1.9 | jax main",
    ],
)
def test_rivals_have_no_order_and_are_no_slowdown(headings):
    text = f"| case | {headings} |\n|-|-|-|\n| a | 4 ms | 1 ms |\n| b | 1 ms | 2 ms |"
    assert pairs(text) == [(4, False), (2, False)]
    assert not got_slower("Results", text)


@pytest.mark.parametrize(
    "text",
    [
        "| case | before (MB/s) | after (MB/s) |\n|-|-|-|\n| a | 1 | 4 |",
        "| case | before | after |\n|-|-|-|\n| a | 1 | 4 |\n| b | 1 it/s | 4 it/s |\n| c | 5m | 9m |",
        "| case | old file(s) | new file(s) |\n|-|-|-|\n| a | 1 | 4 |",
        "| case | before | after |\n|-|-|-|\n| a | 10 ± 6 ms | 15 ± 7 ms |",
        "| Setting | Old | New |\n|-|-|-|\n| grace | 1s | 4s |",
        "| | Old | New |\n|-|-|-|\n| read timeout | 1s | 4s |",
        "| case | min | max |\n|-|-|-|\n| a | 1s | 4s |",
        "| case | compile time | run time |\n|-|-|-|\n| a | 1s | 4s |",
        "| job | duration |\n|-|-|\n| lint | 1s |\n| docs | 4s |",
        "| case | 10k | 100k |\n|-|-|-|\n| a | 1s | 4s |",
        "| case | Time | CPU |\n|-|-|-|\n| a | 1s | 4s |",
        "| A | 600.0 μs | 9.10 μs |\n| B | 1,500.0 μs | 20.30 μs |",
        "LAST SEEN   FIRST SEEN   REASON\n5s          31s          Pulled",
        "| Method | Delay | Mean |\n|-|-|-|\n| A | 5 ms | 6 ms |\n| B | 9 ms | 10 ms |",
    ],
)
def test_what_is_not_two_times_of_the_same_work_is_no_pair(text):
    assert pairs(text) == []


def test_benchstat_with_three_files_and_with_alternatives():
    head = "   │ {} │ {} │ {} │\n   │ sec/op │ sec/op vs base │ sec/op vs base │\n"
    row = "A-8   4.000n ± 1%   5.000n ± 9%  ~ (p=0.4 n=6)   2.000n ± 1%  -50.00% (p=0.002 n=6)"
    assert pairs(head.format("a.txt", "b.txt", "c.txt") + row) == [(0.5, True)]
    assert pairs(head.format("json", "xml", "gob") + row) == [(2, False)]


METHODS = """\
``` ini
BenchmarkDotNet=v0.13.1, OS=ubuntu 22.04
  [Host] : .NET 6.0.1, X64 RyuJIT
```
| Method | Mean | Ratio |
|------- |-----:|------:|
| Loop   | {} ns | 1.00 |
| NewSpan | 2.0 ns | 0.50 |
"""


def test_methods_are_rivals_unless_each_has_a_namesake_in_another_table():
    assert figures(METHODS.format(4)) == [("NewSpan vs Loop", 2, 4, "ns")]
    assert pairs(METHODS.format(4)) == [(2, False)]
    assert pairs(f"After:\n{METHODS.format(4)}\nBefore:\n{METHODS.format(8)}") == [(1, True), (0.5, True)]


def hyperfine(*commands):
    return "".join(
        f"Benchmark {number}: {command}\n  Time (mean ± σ):     {mean} ±   0.4 ms   [User: 1.0 ms]\n"
        "  Range (min … max):    1.0 ms … 2.0 ms    40 runs\n\n"
        for number, (command, mean) in enumerate(commands, 1)
    )


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("./sift-1.4 a", "./sift-1.5 a", (0.25, True)),
        ("old/sift new.txt", "new/sift new.txt", (0.25, True)),
        ("./sift", "./sift-old", (4, True)),
        ("sleep 1.5", "sleep 2.5", (4, False)),
        ("cargo init", "cargo new", (4, False)),
        ("grep-3.1 a", "rg-13.0 a", (4, False)),
    ],
)
def test_hyperfines_commands_are_ordered_only_by_what_differs(first, second, expected):
    text = hyperfine((first, "2.000 s"), (second, "500.0 ms"))
    assert pairs(f"$ hyperfine '{first}' '{second}'\n{text}") == [expected]


@pytest.mark.parametrize("command", ["sift a", "sift --fast a"])
def test_two_calls_of_hyperfine_follow_their_captions(command):
    text = f"This PR:\n{hyperfine((command, '1.0 s'))}main:\n{hyperfine(('sift a', '4.0 s'))}"
    assert pairs(text) == [(0.25, True)]


def test_three_commands_are_each_set_against_the_fastest():
    text = hyperfine(("a", "3.0 s"), ("b", "1.0 s"), ("c", "2.0 s"))
    assert figures(text) == [("b vs a", 1, 3, "s"), ("b vs c", 1, 2, "s")]


def test_only_a_significant_step_up_is_a_slowdown():
    assert got_slower("Results", OLD_BENCHSTAT)
    assert not got_slower("Results", OLD_BENCHSTAT.replace("1.80µs", "0.90µs"))


_PIECES = [line for text, _ in ORDERED.values() for line in text.split("\n")] + [
    "|",
    "│",
    "  0",
    "| 0 s | 0 s |",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(_PIECES), st.integers(0, 200)), max_size=8))
def test_cut_and_shuffled_tables_never_raise(pieces):
    for timing in timings.find("\n".join(line[:length] for line, length in pieces)):
        assert timing.name
        assert timing.after >= 0
