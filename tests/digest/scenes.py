"""Weeks of an example project, most of them in pairs that differ in the one fact that a sentence rests on."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from app.config.parts import Part
from app.digest import stored_digests
from tests.digest import project
from tests.digest.project import breaks, day, disabling, fix, flakes_in_ci, flaky, report, run_in_ci
from tests.examples import closed, comment, merged, opened, pull
from tests.flakes import example_runs

BOT = "example-ci[bot]"
BUILD = (
    "Build fails on main with a compile error",
    "```\nsrc/a.c:1:2: error: no b\nmake: *** [a.o] Error 1\n```",
)
SLOWER = "Performance regression: sorting is 3x slower since 2.0", "It took 2 s, now 6 s."
FASTER = (
    "Performance: speed up sorting with a faster algorithm",
    "A benchmark shows that it could be 3x faster.",
)


@dataclass
class Scene:
    events: list = field(default_factory=list)
    ci: object = None
    """Called with the box, to upload CI's results."""
    label: str | None = None
    """What a maintainer has labelled issue 1."""
    outcome: str | None = None
    """How a maintainer says that issue 1 came out."""
    since: str | None = None
    """The first day of a digest that does not cover seven."""
    unsubscribe: str | None = None
    url: str | None = "https://triage.example.org/digests/example"
    whole: bool = False
    parts: tuple = ()

    def set_up(self, box):
        box.clock.now = datetime(2024, 3, 11, 9, tzinfo=UTC)
        box.take(pull(99, day(-200)), *self.events)
        if self.ci:
            self.ci(box)
        if self.label:
            project.correct(box, 1, "label", self.label, True)
        if self.outcome:
            project.correct(box, 1, "outcome", "", self.outcome)
        if self.since:
            days = {"since": f"{self.since}T00:00:00Z", "until": "2024-03-11T00:00:00Z"}
            with box.store.write() as connection:
                own = project.repository(box).id
                stored_digests.settle(connection, own, project.WEEK, **days, quiet=False, subject="")


def guessed(change, on, issue, title="Wait for the spindle"):
    """The issue is closed by whoever has just merged a change that refers to it. No one says why."""
    at = day(on)
    return [pull(change, at - 60, title, f"See #{issue}"), merged(change, at), closed(issue, at + 0.2)]


def break_alike(box):
    for test in ("testTurn", "testStop", "testShift"):
        breaks(box, 1, 2, 3, test=test)


def steps(after):
    def upload(box):
        for commit in range(40):
            run_in_ci(box, commit / 4 - 5, commit, seconds=(10 if commit < 22 else after) + commit % 3 / 10)

    return upload


def each(*uploads):
    """Uploads of one test, each a function with its arguments after the box."""
    return lambda box: [upload(box, *arguments) for upload, *arguments in uploads]


def unspecific(number, on):
    return opened(
        number, day(on), "Flaky tests: the Windows job fails intermittently", "It passes on a rerun."
    )


def on_pulls(text, *days):
    return [
        event for n, on in enumerate(days, 50) for event in (pull(n, day(-40)), comment(n, day(on), text))
    ]


OLD = flaky(1, -30, "test_spin")
GEAR = opened(1, day(-30), "Flaky test: a.GearTest.testTurn", "It fails at random.")
GEAR_FAILED = "The flaky a.GearTest.testTurn failed here."
AGAIN = [pull(9, day(-1)), report(9, 2, "test_spin")]
TWO_TESTS = "\n\n".join(map(project.failure, ("test_spin", "test_turn")))
ONE_TEST = f"This fails here:\n\n{project.failure('test_spin')}"

SCENES = {
    "nothing": Scene(),
    "one day": Scene(since="2024-03-10"),
    "to a person": Scene(unsubscribe="https://triage.example.org/unsubscribe/example"),
    "no server": Scene(unsubscribe="mailto:triage@example.org?subject=unsubscribe", url=None),
    "broken": Scene(ci=lambda box: breaks(box, 0, 1, 2)),
    "broken, in full": Scene(ci=lambda box: breaks(box, 0, 1, 2), whole=True),
    "broken in a job": Scene(ci=lambda box: breaks(box, 0, 1, 2, job="windows")),
    "broken earlier": Scene(ci=lambda box: breaks(box, -4, -3, -2)),
    "broken on one commit": Scene(ci=lambda box: [breaks(box, 1, attempt=n) for n in (1, 2, 3)]),
    "broken on a release": Scene(ci=lambda box: breaks(box, 0, 1, 2, branch="release-1.2")),
    "broken on a feature": Scene(ci=lambda box: breaks(box, 0, 1, 2, branch="try-gears")),
    "broken with an issue": Scene([GEAR], lambda box: breaks(box, 0, 1, 2)),
    "broken, and a new flake": Scene([flaky(1, 1, "test_spin")], lambda box: breaks(box, 0, 1, 2)),
    "broken after a fix": Scene([GEAR, *fix(2, 0, 1)], lambda box: breaks(box, 1, 2, 3)),
    "mended": Scene(ci=each((breaks, 0, 1, 2), (run_in_ci, 3, 1))),
    "broken, then removed": Scene(
        ci=lambda box: [breaks(box, 0, 1, 2), *(run_in_ci(box, n, n, test="testOther") for n in (3, 4, 5))]
    ),
    "new": Scene([flaky(1, 1, "test_spin")]),
    "new, in full": Scene([flaky(1, 1, "test_spin")], whole=True),
    "only a name": Scene([opened(1, day(1), "Flaky test: test_spin")]),
    "undated": Scene([flaky(1, None, "test_spin")]),
    "in a list of failures": Scene(ci=lambda box: example_runs.on_pulls(box, day(0), day(2), day(4))),
    "three fail alike": Scene(ci=break_alike),
    "three fail alike, in full": Scene(ci=break_alike, whole=True),
    "a part": Scene([flaky(1, 1, "test_a")], parts=(Part("path", "tests/"),)),
    "two tests": Scene([opened(1, day(0), "Flaky tests: test_spin and test_turn", TWO_TESTS)]),
    "two tests, in full": Scene(
        [opened(1, day(0), "Flaky tests: test_spin and test_turn", TWO_TESTS)], whole=True
    ),
    "nine new": Scene([flaky(n, 1, f"test_n{n}") for n in range(1, 10)]),
    "nine new, in full": Scene([flaky(n, 1, f"test_n{n}") for n in range(1, 10)], whole=True),
    "not called flaky": Scene(on_pulls(ONE_TEST, 1, 2)),
    "no title": Scene([opened(1, day(1), "", "It fails at random.")], label="flaky-test"),
    "reported": Scene([OLD, report(1, 1, "test_spin")]),
    "reported in two weeks": Scene([OLD, report(1, 1, "test_spin")], since="2024-02-26"),
    "reported last week": Scene([OLD, report(1, -2, "test_spin")]),
    "reported by a bot": Scene([OLD, report(1, 1, "test_spin", actor=BOT)]),
    "reported by both": Scene([OLD, report(1, 1, "test_spin", actor=BOT), report(1, 2, "test_spin")]),
    "two issues": Scene([OLD, flaky(2, 1, "test_spin")]),
    "untracked": Scene([pull(8, day(-30)), report(8, -20, "test_spin"), *AGAIN]),
    "untracked last week": Scene([pull(8, day(-30)), report(8, -2, "test_spin")]),
    "its issue is closed": Scene([OLD, closed(1, day(-20)), *AGAIN]),
    "its issue may be open": Scene(
        [report(1, 1, "test_spin", title="Flaky test: test_spin", thread_kind="issue")]
    ),
    "told on an open issue": Scene([opened(1, day(-30), "Testing 2.0"), report(1, -20, "test_spin"), *AGAIN]),
    "told on a pull request long ago": Scene(
        [pull(8, day(-30)), comment(8, day(-20), GEAR_FAILED)], each((flakes_in_ci, 1, 1))
    ),
    "flaked": Scene([GEAR], each((flakes_in_ci, 1, 1), (run_in_ci, 2, 2))),
    "flaked with no clean run": Scene([GEAR], lambda box: run_in_ci(box, 1, 1, retried=True)),
    "flaked and failed": Scene([GEAR], each((flakes_in_ci, 1, 1), (breaks, 2), (run_in_ci, 3, 3))),
    "fixed": Scene([OLD, *fix(2, 1, 1)]),
    "fixed by a guess": Scene([OLD, *guessed(2, 1, 1)]),
    "fixed by who knows what": Scene([OLD, closed(1, day(1))], outcome="fixed"),
    "returned": Scene([GEAR, *fix(2, -20, 1)], each((flakes_in_ci, 1, 1))),
    "perhaps returned": Scene([OLD, *fix(2, -20, 1), *AGAIN]),
    "returned after a guess": Scene([GEAR, *guessed(2, -20, 1)], each((flakes_in_ci, 1, 1))),
    "disabled": Scene([OLD, *disabling(2, 1, "test_spin"), closed(1, day(2))]),
    "disabled by a guess": Scene([OLD, *guessed(2, 1, 1)], outcome="test-disabled"),
    "said to be disabled": Scene(
        [flaky(1, -60, "test_spin"), comment(1, day(-40), "I have disabled this test.")]
    ),
    "fixed and reverted": Scene(
        [
            OLD,
            *fix(2, 1, 1),
            pull(3, day(2), 'Revert "Wait for the spindle"', "Reverts #2"),
            merged(3, day(3)),
        ]
    ),
    "disabled and tracked": Scene([OLD, *disabling(2, 1, "test_spin")]),
    "long disabled": Scene([flaky(1, -60, "test_spin"), *disabling(2, -40, "test_spin")]),
    "ready": Scene([opened(1, day(-9), *BUILD), *fix(2, 1, 1, closes=False)]),
    "ready by a guess": Scene(
        [
            opened(1, day(-9), *BUILD),
            pull(2, day(0)),
            comment(1, day(0.5), "#2 will fix this"),
            merged(2, day(1)),
        ]
    ),
    "its fix is not merged": Scene([opened(1, day(-9), *BUILD), pull(2, day(1), body="Fixes #1")]),
    "slower in CI": Scene(ci=steps(40)),
    "as fast as ever": Scene(ci=steps(10)),
    "slowdown": Scene([opened(1, day(1), *SLOWER)], label="performance"),
    "a wish for speed": Scene([opened(1, day(1), *FASTER)], label="performance"),
    "build failure": Scene([opened(1, day(1), *BUILD)]),
    "build fixed": Scene([opened(1, day(-9), *BUILD), *fix(2, 1, 1)]),
    "build fixed by a guess": Scene([opened(1, day(-9), *BUILD), *guessed(2, 1, 1)]),
    "closed": Scene([unspecific(1, -9), closed(1, day(1))]),
    **{
        outcome: Scene([unspecific(1, -9), closed(1, day(1))], outcome=outcome)
        for outcome in ("duplicate", "not-reproducible", "not-planned", "moved", "superseded", "stale")
    },
}
