"""Which rows of a CI job's log belong to the steps that failed."""

import re
from bisect import bisect_left

from app.evidence.log import Log

_PASSED = r"\" exited with 0\."
FAILED = (
    r"\" (?:failed and )?exited with [1-9]\d*(?:\.| during)|^##\[error\](?:Process completed|Bash exited)|"
    r"^ERROR: (?:Job failed|script returned exit code)|^Exited with code|"
    r"^No output has been received in the last|^The job exceeded the maximum|"
    r"^Script failed with status \d|^failed to deploy|^Build step '.*' marked build as failure|"
    r"^Build timed out \(after|^Error: Process completed with exit code|^Command exited with code [1-9]"
)
_HEADING = r"^##\[(?:group\]Run|section\]Starting:) "
_COMMAND = r"^\x24 \S"
_COMMANDS_BACK = 100


class Steps:
    """The failed steps of a job. A fragment without any verdict counts as one failed step."""

    def __init__(self, log: Log) -> None:
        self.ends = log.find(FAILED)
        """The rows that end a failed step."""
        self.job_passed = bool(
            log.find(r"^Done\. Your build exited with 0|^Finished: SUCCESS|^Job succeeded")
        )
        if not self.ends and not self.job_passed and log.find(r"^travis_time:"):
            self.ends = [len(log) - 1]  # A script that calls `exit` leaves Travis no time for a verdict.
        self._starts = [_start(log, end) for end in self.ends]
        self._length = len(log)

    def end_after(self, row: int) -> int | None:
        """The first row from `row` on that ends a failed step."""
        index = bisect_left(self.ends, row)
        return self.ends[index] if index < len(self.ends) else None

    def is_first(self, row: int) -> bool:
        """Whether no step had failed before `row`."""
        return not self.ends or row <= self.ends[0]

    def rows_to_failure(self, row: int) -> int | None:
        """How far above the end of its failed step `row` stands, or None if it is in no such step."""
        if not self.ends:
            return self._length - row
        index = bisect_left(self.ends, row)
        return self.ends[index] - row if index < len(self.ends) and row >= self._starts[index] else None


def _start(log: Log, end: int) -> int:
    start = max(log.before(end, _PASSED) or 0, log.before(end, _HEADING) or 0)
    # Scripts echo commands too, so look for the very one that the verdict quotes.
    if quoted := re.match(r'The command "(?:eval )?([^"]{1,30})', log[end]):
        commands = log.find(_COMMAND)
        index = bisect_left(commands, end)
        for row in reversed(commands[max(index - _COMMANDS_BACK, 0) : index]):
            if log[row].startswith(f"$ {quoted[1].rstrip()}"):
                return max(start, row)
    return start
