"""The part of a thread's discussion that still counts, and how it stands to the close."""

from app import times
from app.lifecycle.history import History
from app.lifecycle.people import is_bot, same_person
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Other

_AFTERWORD_SECONDS = 3600
"""A comment this soon after a close still explains it."""
_STALE_SECONDS = 30 * times.DAY_SECONDS
_MAX_REPLIES = 2
"""So many comments, such as thanks and agreement, may follow the last word."""
_ACKNOWLEDGEMENT = 80
"""A reply of more characters gives a reason of its own."""


class Discussion:
    """The remarks since the last reopen, which clears all that was said before it."""

    def __init__(self, history: History, remarks: list[Remark]) -> None:
        self.history = history
        reopen = history.last_reopen
        self._reopen = None if reopen is None else history.timeline[reopen]
        self.remarks = [remark for remark in remarks if reopen is None or remark.index > reopen]
        closes = [i for i, entry in enumerate(history.timeline) if entry.kind in ("closed", "merged")]
        self._close = closes[-1] if closes and history.ending else len(history.timeline)

    def standing(self, *claims: str) -> list[Remark]:
        """The remarks with one of `claims` that no one has since disputed, the latest first."""
        return [r for r in reversed(self.remarks) if r.said.claim in claims and not self._is_disputed(r)]

    def _is_disputed(self, remark: Remark) -> bool:
        if remark.said.claim in ("duplicate", "same"):
            general, particular = "not-duplicate", "not-duplicate"
        else:
            general, particular = "dispute", "not-fix"
        for later in self.remarks:
            said = later.said
            if later.index <= remark.index:
                continue
            if said.claim == particular and said.ref and said.ref == remark.said.ref:
                return True
            if said.claim == general and said.ref is None:
                return True
        return False

    def denies(self, change: Other) -> bool:
        """Whether someone says that `change` is not the fix, or that the fault remained after its merge."""
        for remark in self.remarks:
            if remark.said.claim == "not-fix" and remark.said.ref == change.ref:
                return True
            outlived = remark.at and change.closed_at and remark.at > change.closed_at
            if remark.said.claim == "dispute" and outlived:
                return True
        return False

    def follows_reopen(self, change: Other) -> bool:
        """Whether `change` is shown to have landed after the last reopen, if there was one."""
        if self._reopen is None:
            return True
        reopened_at = self._reopen.at or self._reopen.not_after
        return bool(reopened_at and change.closed_at and change.closed_at > reopened_at)

    def is_last_word(self, remark: Remark) -> bool:
        """Whether `remark` is among the last things said around the close, and so may explain it."""
        wait = self._wait(remark)
        if remark.index > self._close:
            return wait is None or -wait <= _AFTERWORD_SECONDS
        replies = self._replies(remark)
        is_recent = wait is None or wait <= _STALE_SECONDS
        return remark.index >= 0 and (not replies or (replies <= _MAX_REPLIES and is_recent))

    def came_with_close(self, remark: Remark) -> bool:
        """Whether `remark` was the very last word, and the close followed within days or by its author."""
        wait, ending = self._wait(remark), self.history.ending
        between = self.history.timeline[remark.index + 1 : self._close]
        said_more = any(entry.comment and len(entry.comment.body) > _ACKNOWLEDGEMENT for entry in between)
        if ending is None or said_more or self._replies(remark) > 1 or not self.is_last_word(remark):
            return False
        if wait is None:
            return same_person(remark.author, ending.actor)
        return wait <= (7 * times.DAY_SECONDS if not self._replies(remark) else times.DAY_SECONDS)

    def was_awaited(self, remark: Remark) -> bool:
        """Whether the thread waited on the proposal in `remark`, and was closed with little more said."""
        wait = self._wait(remark)
        took_a_review = wait is not None and _AFTERWORD_SECONDS < wait <= 3 * _STALE_SECONDS
        return took_a_review and self.is_last_word(remark)

    def is_stale(self, remark: Remark) -> bool:
        """Whether the discussion went on at length, and for long, between `remark` and the close."""
        wait = self._wait(remark)
        if wait is None or wait <= _STALE_SECONDS:
            return False
        replies = self._replies(remark)
        return replies > _MAX_REPLIES or (replies > 0 and (self.closed_by_bot or wait > 3 * _STALE_SECONDS))

    @property
    def closed_by_bot(self) -> bool:
        """A bot that closes has its own cause, such as a merge queue's merge."""
        return self.history.ending is not None and is_bot(self.history.ending.actor)

    def _wait(self, remark: Remark) -> float | None:
        ending = self.history.ending
        return times.seconds_between(remark.at, ending.at) if remark.at and ending and ending.at else None

    def _replies(self, remark: Remark) -> int:
        between = self.history.timeline[remark.index + 1 : self._close]
        return sum(1 for entry in between if entry.comment and not is_bot(entry.actor))
