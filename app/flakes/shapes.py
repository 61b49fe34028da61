"""The JSON of tests and of CI failures, as commands print it and the API sends it."""

from typing import Literal, TypeAlias

from app.events import BuildResult, ThreadKind
from app.evidence.symptoms import Symptom
from app.lifecycle.history import State
from app.lifecycle.outcomes import Outcome
from app.shapes import Shape
from app.threads.shapes import Pointer, ThreadTitle
from app.times import Time

Status: TypeAlias = Literal[
    "broken",
    "active",
    "untracked",
    "returned",
    "possibly-returned",
    "disabled",
    "gone-quiet",
    "fixed",
    "removed",
    "unlisted",
]
"""`unlisted`: a test that is known by name, but is not in the register."""
Source: TypeAlias = Literal["ci", "clone", "tree", "pasted", "configuration"]
Verdict: TypeAlias = Literal["new", "new-error", "suspect", "unknown-error", "broken", "known-flake"]
Health: TypeAlias = Literal["passing", "flaky", "failing", "broken"]
"""`failing`: the newest commit has not passed, but too few attempts were made to call it `broken`."""


class TestThread(ThreadTitle):
    """An issue or pull request about a test. If `polled`, some of this is known only from polled mail.

    A sighting may also be in a build's `mail`. Its `number` is 0, and its `url` leads to the list's archive.
    """

    kind: ThreadKind | Literal["mail"]
    state: State
    opened_at: Time | None
    closed_at: Time | None
    outcome: Outcome | None
    polled: bool


class Proposal(TestThread):
    action: str


class Change(Proposal):
    landed: bool  # Merged into the mainline.
    branch: str | None  # What it goes into, if not the mainline.


class Sighting(Shape):
    id: str
    thread: TestThread
    comment: int | None
    url: str | None
    author: str | None
    by_bot: bool
    at: Time | None
    signature: str | None
    commit: str | None
    branch: str | None  # A release branch.
    polled: bool


class Said(Sighting):
    """Someone's word that the test has been disabled or re-enabled, or its fix reverted."""

    action: str
    automatic: bool  # It follows from the issue's being open or closed.


class Step(Pointer):
    """The pull request or commit that fixed or disabled a test, and the closed issue that says so."""

    at: Time | None
    issue: int | None
    said: Said | None


class SignatureCount(Shape):
    signature: str
    count: int


class FixCheck(Shape):
    clean_runs: int
    needed: int | None  # The clean runs that would convince; None if CI never saw the test flake.
    flaked_again: int
    convincing: bool  # Luck no longer explains the clean runs.


class Slowdown(Shape):
    """A step up in a test's duration, in seconds."""

    job: str
    last_fast: str
    first_slow: str  # The cause is after `last_fast`, and at or before this commit.
    at: Time
    before: float  # The median, as is `after`.
    after: float
    ratio: float


class Breakage(Shape):
    """A row of commits, up to the newest, on which the test never passed in one job."""

    job: str
    commit: str  # The first of them.
    since: Time
    last: Time
    commits: int
    branch: str | None  # A release branch; None for the mainline.


class ReleaseBranch(Shape):
    """How a test fares on a release branch. Only a failure after its own `fixed_by` affects the status."""

    branch: str
    failures: int
    last_seen: Time | None
    breakage: Breakage | None
    fixed_by: Step | None
    disabled_by: Step | None


class HarmTerms(Shape):
    """`harm` is the sum of the points, faded with age, times the two factors."""

    sightings: float
    ci_flakes: float
    ci_failures: float
    pulls_hit: float
    time_lost: float
    status_factor: float
    flaky_factor: float


class Share(Shape):
    failed: int
    runs: int


class Onset(Shape):
    """The change that set a test failing is probably after `last_good`, and at or before `first_bad`."""

    last_good: str
    first_bad: str
    at: Time  # The day on which CI first ran `first_bad`.
    last_good_at: Time
    compare_url: str | None
    before: Share | None  # Up to `last_good`. Null for a broken test, as is `after`.
    after: Share | None


class OnlyOn(Shape):
    """All its failures in CI are in one place. The counts are of recent builds, since its first failure."""

    kind: Literal["platform", "job", "branch"]
    name: str
    failures: int
    runs: int
    passes_elsewhere: int


class LikelyFlaky(Shape):
    """From failures alone: it failed on unrelated changes between two moments, while others got by."""

    runs: int
    pulls: int
    days: int
    since: Time
    until: Time
    merged: int  # The pull requests that were merged meanwhile.
    other_runs: int  # The runs on record meanwhile in which it did not fail.


class TestSummary(Shape):
    """What a test's own record shows. Without CI runs it has no `flake_rate` or `health`."""

    repo: str
    test: str
    scope: str
    """`test`, or `class` or `file` for an entry that stands for a whole one."""
    file: str | None
    sources: list[Source]
    """Where it was learned that this is a test."""
    guess: bool
    """Only people's words call it a test."""
    aliases: list[str]
    status: Status
    since: Time | None
    harm: float
    harm_terms: HarmTerms
    flaky: bool
    """A person, the `flaky-test` label or CI says that its failures come and go."""
    ambiguous: bool
    """Its name fits several tests."""
    issues: list[int]
    issue_details: list[TestThread]
    tracked_in: list[str]
    """The Jira keys that stand beside its name."""
    sightings: int
    bot_sightings: int
    """Those of the `sightings` that bots reported."""
    ci_flakes: int
    ci_failures: int
    """Those that passed on no retry: recent ones on a branch, and all of a list of failures."""
    pulls_hit: list[int]
    first_seen: Time | None
    last_seen: Time | None
    this_week: int
    last_week: int
    weekly: list[int]
    weekly_until: Time
    signatures: list[SignatureCount]
    fixed_by: Step | None
    reverted_by: Step | None
    """What took its latest fix back."""
    reopened: bool
    """An issue was reopened after `fixed_by`, and is still open."""
    disabled_by: Step | None
    removed_in: str | None
    """The commit, if the status is `removed` and git shows it."""
    proposed: list[Proposal]
    """Open pull requests that would fix, disable or re-enable it."""
    closed_but_disabled: list[int]
    """Its issues, if it is disabled and all of them are closed."""
    dismissed: bool
    snoozed_until: Time | None
    polled: bool
    runs: int
    rate_runs: int
    """The runs that `flake_rate` is a share of: those on commits that can pass."""
    flake_rate: float | None
    flake_rate_interval: list[float] | None
    """The 95% Wilson interval."""
    health: Health | None
    broken_since: str | None
    breakage: Breakage | None
    release_branches: list[ReleaseBranch]
    seconds_lost: float
    """In its attempts that flaked, without the rest of a rerun job."""
    since_fix: FixCheck | None
    slowdowns: list[Slowdown]
    symptom: Symptom | None
    symptoms: dict[Symptom, int]
    """How many of its failures show each."""
    onset: Onset | None
    first_reported: Time | None
    only_on: list[OnlyOn]
    likely_flaky: LikelyFlaky | None


class Owner(Shape):
    name: str  # `@login`, `@org/team`, an address from CODEOWNERS, or a name from git or Jira.
    reason: str


class Cause(Shape):
    """What some tests' failures share. It is a reason to look at them together, and no root cause."""

    id: str
    error: str
    place: str | None  # The function or file that raised it.
    in_same_runs: bool  # They failed in the very same runs.
    size: int  # How many tests.


class TestEntry(TestSummary):
    """A test, as the register lists it."""

    owners: list[Owner]  # The best first.
    fails_with: list[str]
    """Tests that failed in at least half of the builds in which either did, beyond luck."""
    cause: Cause | None


class CauseGroup(Cause):
    repo: str
    tests: list[str]  # The most harmful first.


class OwnerTotal(Shape):
    repo: str
    owner: str | None  # Null for the tests that have none. One with several counts for each.
    tests: int
    broken: int
    harm: float


class Suspect(Shape):
    """A pull request that was merged within a test's onset."""

    repo: str
    number: int
    title: str | None
    author: str | None
    merged_at: Time | None
    url: str
    touched_file: bool  # A clone shows that it changed the test's file.


class Companion(Shape):
    test: str
    times: int


class EarlierFix(Shape):
    """How a test that had failed with the same error was fixed."""

    test: str
    error: str
    fixed_by: Step
    title: str | None  # The pull request's.


class InJob(Shape):
    job: str
    url: str | None
    signatures: list[str]


class Flake(InJob):
    commit: str | None
    attempt: int
    at: Time
    mainline: bool
    branch: str | None  # A release branch.
    pull: int | None
    symptom: Symptom | None
    trace: str | None  # Only of a test's newest failures, and for those who may decide.


class Correction(Shape):
    kind: str
    subject: str
    value: object
    actor: str
    at: Time


class Discussion(Shape):
    """A thread on a developers' list that names a test. The rest is of its first mail that does."""

    subject: str
    mails: int  # Those that name the test.
    author: str | None
    at: Time | None
    url: str | None
    polled: bool


class Connections(Shape):
    """What ties a test to changes and to other tests, each list the likeliest first."""

    onset_pulls: list[Suspect]
    companions: list[Companion]  # The tests of `fails_with`.
    earlier_fixes: list[EarlierFix]


class TestHistory(TestEntry, Connections):
    """A test's entry, and all that is on record about it. Each list below is oldest first."""

    sighting_details: list[Sighting]
    flake_details: list[Flake]
    failure_details: list[Flake]
    changes: list[Change]
    statements: list[Said]
    related_issues: list[TestThread]
    discussions: list[Discussion]
    corrections: list[Correction]


class Failure(InJob):
    attempts: list[int]
    passed_since: bool
    flaked: bool  # It passed in another try at the very same run.


class JobFailure(Failure):
    """A failure of no test, such as a compiler's or an outage."""

    kind: str | None


class TestFailure(Failure):
    """A test that failed in one job. `passed_since` says whether it has also passed on this commit."""

    test: str
    verdict: Verdict
    """`known-flake`: it is flaky, and has shown these errors elsewhere. `suspect`: the same, but it failed
    three times without a pass, or in an outage. `new-error`: it is flaky, with another error.
    `unknown-error`: it is flaky, and a signature is missing. `broken`: it always fails on the mainline.
    `new`: nobody knows it as flaky."""
    issues: list[TestThread]
    history: TestSummary | None


class Gap(Shape):
    """A workflow, job or artifact whose results are not known."""

    name: str
    why: str
    """GitHub's status or conclusion; or `missing`, `tests-missing`, `partial`, `expired`, `unread-run`,
    `unread-log` or `unread-artifact`."""
    last_commit: str | None  # The pull request's commit on which a missing job last reported.
    failed: list[str]  # The tests that failed there.


class CommitFailures(Shape):
    commit: str
    jobs: list[str]
    pulls: list[int]
    failures: list[TestFailure]
    job_failures: list[JobFailure]
    finished: list[str]
    """The jobs that are known to run tests, and that ran to their end."""
    gaps: list[Gap]
    shared_with: list[int]
    """Other pull requests of the branch, to which some of these runs may belong."""
    green: bool
    """Tests ran, no failure stands, and there is no gap."""


class MailedBuild(Shape):
    result: BuildResult
    at: Time
    commit: str | None
    url: str | None  # The build's page, unless only polled mail gives it.
    mail_url: str | None
    signature: str | None
    kind: str | None
    polled: bool


class MailedJob(Shape):
    """A job of Jenkins or a workflow of GitHub Actions, as its mail to a list tells of it."""

    repo: str
    job: str
    branch: str | None
    failures: list[MailedBuild]  # Its latest row of them, the newest first.
    passed: MailedBuild | None  # The build that ended that row.
