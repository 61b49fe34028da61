"""Every sentence that the bot writes on GitHub. Each has a test that says it, and one that must not."""

from enum import StrEnum


class Say(StrEnum):
    """A template. Calling it fills it in."""

    def __call__(self, *values: object) -> str:
        return self.format(*values)

    FOOTER = "Triagebox edits this one comment as things change. Delete it, and it stays away."
    WRONG_ISSUE = "Wrong issue? A maintainer can say `/triage not-duplicate`."
    MORE = "{} more"

    # Other issues.
    REPORTED_BEFORE = "**This has been reported before**"
    MAYBE_REPORTED = "**This may have been reported before**"
    COME_BACK = "**This looks like a fault that has come back**"
    CONFIRMED_BY = "confirmed by {}"
    IN_STATE = "{} ({})"
    CLOSED_VIA = "closed via #{}"

    # A test's history.
    HISTORY = "**History of** {}"
    REPORTED_IN = "- Reported in {}."
    FLAKE_RATE = "- In CI it has flaked in {} of {}."
    FLAKE_COUNT = "- In CI it has flaked {}."
    WAS_BROKEN = "- When this was opened, it had failed on the last {} tested on the default branch."

    # Timings.
    TIMINGS = "**Timings reported here**"
    SOME_TIMINGS = "({} of {})"
    IN_ORDER = "What | Before | After | Change"
    IN_NO_ORDER = "What | One run | Another | The second is"
    SLOWER = "{}× slower"
    FASTER = "{}× faster"

    # CI: the heading.
    CI = "**CI on {}: {}**"
    TESTS_PASS = "the tests pass"
    TESTS_FAILED = "{} failed"
    ONE_FLAKE = ", a known flake"
    ALL_FLAKES = ", all known flakes"
    JOBS_FAILED = "{} did not succeed"
    INCOMPLETE = "the results are incomplete"

    # CI: the failures.
    NEW = "**New**: not known to be flaky"
    NEW_ERROR = "**Flaky, but with a new error**: this change may be the cause"
    SUSPECT = "**Flaky, but this looks like more**: it failed three times over, or together with many others"
    UNKNOWN_ERROR = "**Flaky, but there are no errors to compare**: this change may be the cause"
    BROKEN = "**Broken on the default branch too**"
    KNOWN_FLAKES = "**Known flakes**: the same test has failed with the same error elsewhere"
    BROKEN_SINCE = ", failing there since {}"
    TRACKED_IN = ", tracked in {}"
    ONCE_REPORTED_IN = ", reported in {}"
    FAILED_JOBS = "**Jobs that failed**"
    RERUN = "**Failed, then passed on a rerun**"
    GOING_BY = "This covers {}. A CI that does not report to Triagebox is not counted."
    SHARED = "{} is from the same branch, and GitHub does not say which pull request each run is for."

    # CI: what is not known.
    GAPS = "**Not known**"
    UNNAMED_JOB = "the build"
    RUNNING = "{} had not finished"
    WAITING = "{} waits for approval"
    CANCELLED = "{} was cancelled, or ran out of time"
    TIMED_OUT = "{} ran out of time"
    SKIPPED = "{} was skipped"
    NOT_STARTED = "{} could not start"
    ENDED_AS = "{} ended as {}"
    PARTIAL = "{} was cut short"
    MISSING = "{} has not reported on this commit"
    TESTS_MISSING = "{} left tests out"
    FAILED_BEFORE = "; on {} it failed {}"
    EXPIRED = "this commit's results are no longer kept"
    UNREAD_RUN = "the results of {} could not be read"
    UNREAD_LOG = "the log of {} could not be read"
    UNREAD_ARTIFACT = "the artifact {} could not be read"

    # The answer to `/triage explain`.
    EXPLANATION = "**How Triagebox reads this**"
    LABELS = "Label | Decision | Score | Because of"
    SET_BY_MAINTAINER = "set by a maintainer"
    SUGGESTED = "only suggested"
    KNOWN_TESTS = "Tests on record: {}."
    SIMILAR = "Similar issues:"
    NONE_SIMILAR = "No similar issue has been found."

    # An issue that the bot opens.
    ISSUE_TITLE = "Flaky test: {}"
    UNTRACKED = "{} is flaky, and Triagebox knows of no open issue that tracks it."
    FAILED_WITH = "It failed with:"
    OWNERS = "This may be for {}."
    ISSUE_FOOTER = "Opened by Triagebox from CI results. It opens no second issue for this test."
