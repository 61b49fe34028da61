"""The part of a thread's discussion that still counts: who spoke last, and how that stands to the close."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from app import times
from app.events import Ref
from app.evidence import prose
from app.lifecycle.history import Comment, History
from app.lifecycle.people import is_bot, same_person
from app.lifecycle.remarks import Remark, place_of_close
from app.lifecycle.surroundings import Other

AFTERWORD_SECONDS = 3600
"""A comment this soon after a close still explains it."""
_EXCHANGE_SECONDS = 2 * times.DAY_SECONDS
"""Comments this close together are one exchange, whatever the later ones go on to."""
_EXCHANGE_TURNS = 2
_TIMER = re.compile(r"\b(?:stale|rotten|inactiv|no (?:\w+ )?(?:activity|response|reply))", re.I)
_CLOSE_COMMAND = re.compile(r"^(?:/|@[\w-]+ )close\b", re.M)

ENDINGS = frozenset(
    {"fixed", "test-disabled", "duplicate", "not-reproducible", "not-planned"}
    | {"answered", "moved", "superseded", "stale"}
)
_AGREEING = frozenset({"assent", "can-close", "fixed", "fix"})


@dataclass(frozen=True)
class Turn:
    """One person's comment, with what it claims."""

    index: int
    comment: Comment
    remarks: list[Remark]

    def says(self, *claims: str) -> list[Remark]:
        return [remark for remark in self.remarks if remark.said.claim in claims]

    @cached_property
    def only_agrees(self) -> bool:
        """Whether it lets the words before it stand: thanks, "closing", "yes, that is fixed"."""
        agreeing = {r.said.quote for r in self.remarks if r.said.claim in _AGREEING}
        agreeing |= {r.said.quote for r in self.says("closing") if r.said.is_brief}
        adds = any(r.said.quote not in agreeing and " " in r.said.quote for r in self.remarks)
        return bool(agreeing) and not (
            adds or self.says("dispute", "not-fix") or prose.split(self.comment.body).code
        )


def may_follow(at: times.Time | None, change: Other) -> bool:
    """Whether something at `at` is not known to have come before the merge of `change`."""
    if at is None or change.closed_at is None:
        return True
    return (
        at[:10] >= change.closed_at[:10]
        if times.is_day(at) or times.is_day(change.closed_at)
        else at > change.closed_at
    )


class Discussion:
    """The remarks since the last reopen, which clears all that was said before it."""

    def __init__(self, history: History, remarks: list[Remark]) -> None:
        self.history = history
        reopen = history.last_reopen
        self._reopen = None if reopen is None else history.timeline[reopen]
        since = [remark for remark in remarks if reopen is None or remark.index > reopen]
        self.remarks = [remark for remark in since if not is_bot(remark.author)]
        self.of_bots = [remark for remark in since if remark.index >= 0 and is_bot(remark.author)]
        self.close, self.closed_at = place_of_close(history), history.ending.at if history.ending else None
        self.called_issues = {remark.said.ref for remark in remarks if remark.said.called == "issue"}
        said = defaultdict(list)
        for remark in self.remarks:
            said[remark.index].append(remark)
        self.turns = [
            Turn(index, entry.comment, said[index])
            for index, entry in enumerate(history.timeline)
            if entry.comment and not is_bot(entry.actor) and (reopen is None or index > reopen)
        ]

    @cached_property
    def last_words(self) -> list[Turn]:
        """The last comment that says something, and the agreement after it. The latest comes first."""
        found = []
        for turn in reversed([turn for turn in self.turns if turn.index < self.close]):
            found.append(turn)
            if not turn.only_agrees:
                break
        return found

    @cached_property
    def closing_words(self) -> list[Turn]:
        """The comments that explain the close, the most telling first."""
        if self.history.ending is None or self.closed_by_bot:
            return []
        after = [t for t in self.turns if t.index > self.close and self._is_afterword(t)][:_EXCHANGE_TURNS]
        found = list(self.last_words)
        earlier = [turn for turn in self.turns if found and turn.index < found[-1].index]
        for turn in earlier[: -_EXCHANGE_TURNS - 1 : -1]:
            wait = self.wait(turn.comment.at)
            if wait is None or wait > _EXCHANGE_SECONDS:
                break
            found.append(turn)
        own = [turn for turn in after if same_person(turn.comment.author, self.closer)]
        is_explained = own or any(self.is_with_close(r) for turn in found for r in turn.remarks)
        return [*own, *found, *(() if is_explained else after)]

    def _is_afterword(self, turn: Turn) -> bool:
        wait = self.wait(turn.comment.at)
        if wait is None:
            return turn.index == self.close + 1 and same_person(turn.comment.author, self.closer)
        return -wait <= AFTERWORD_SECONDS

    def closed_on(self, *claims: str) -> list[Remark]:
        """The undisputed remarks of the closing words that have one of `claims`."""
        return [r for turn in self.closing_words for r in turn.says(*claims) if not self._is_disputed(r)]

    def was_agreed(self, remark: Remark) -> bool:
        """Whether the replies to `remark` end in agreement, and soon or with a word that it is fixed."""
        replies = [turn for turn in self.turns if remark.index < turn.index < self.close]
        if all(turn.only_agrees for turn in replies) or (
            replies[-1].says("fixed") and len(replies) <= _EXCHANGE_TURNS
        ):
            return True
        is_prompt = len(replies) <= _EXCHANGE_TURNS and (self.wait(remark.at) or 0) <= _EXCHANGE_SECONDS
        return is_prompt and any(map(self.is_with_close, replies[-1].remarks))

    def is_by_closer(self, remark: Remark) -> bool:
        return same_person(remark.author, self.closer)

    def is_with_close(self, remark: Remark) -> bool:
        """Whether whoever closed the thread wrote `remark` as they did so."""
        return self.is_by_closer(remark) and abs(self.wait(remark.at) or 0) <= AFTERWORD_SECONDS

    def standing(self, *claims: str) -> list[Remark]:
        """The remarks with one of `claims` that no one has since disputed, the latest comment's first."""
        found = [r for r in self.remarks if r.said.claim in claims and not self._is_disputed(r)]
        return sorted(found, key=lambda remark: -remark.index)

    def _is_disputed(self, remark: Remark) -> bool:
        claim = remark.said.claim
        if claim in ENDINGS - {"fixed", "duplicate"}:
            return False
        against = ("not-duplicate",) if claim == "duplicate" else ("dispute", "not-fix")
        latest = (self._objections.get((each, ref)) for each in against for ref in (None, remark.said.ref))
        return any(objection and objection.index > remark.index for objection in latest)

    @cached_property
    def _objections(self) -> dict[tuple[str, Ref | None], Remark]:
        """The latest of each kind. What others say after the close does not change why it was closed."""
        before = (r for r in self.remarks if r.index < self.close or self.is_with_close(r))
        return {
            (r.said.claim, r.said.ref): r
            for r in before
            if r.said.claim in ("dispute", "not-fix", "not-duplicate")
        }

    def denies(self, change: Other) -> bool:
        """Whether someone says that `change` is not the fix, or that the fault remained after its merge."""
        dispute = self._objections.get(("dispute", None))
        named = any(claim == "not-fix" and ref and change.is_named_by(ref) for claim, ref in self._objections)
        return named or (dispute is not None and may_follow(dispute.at, change))

    def follows_reopen(self, change: Other) -> bool:
        """Whether `change` is shown to have landed after the last reopen, if there was one."""
        if self._reopen is None:
            return True
        reopened_at = self._reopen.at or self._reopen.not_after
        return bool(reopened_at and change.closed_at and change.closed_at > reopened_at)

    @cached_property
    def closer(self) -> str | None:
        """Who closed the thread: the person who told a bot to, if one did."""
        actor = self.history.ending.actor if self.history.ending else None
        for turn in self.last_words[:1] if is_bot(actor) else ():
            if (
                _CLOSE_COMMAND.search(turn.comment.body)
                and (self.wait(turn.comment.at) or 0) <= AFTERWORD_SECONDS
            ):
                return turn.comment.author
        return actor

    @property
    def closed_by_bot(self) -> bool:
        """A bot that closes unasked has its own cause, such as a merge or a timer."""
        return is_bot(self.closer)

    @cached_property
    def timed_out(self) -> bool:
        """Whether a bot closed it for inactivity."""
        last = self.last_words[0].index if self.last_words else -1
        since = [entry for entry in self.history.timeline[last + 1 :] if is_bot(entry.actor)]
        return self.closed_by_bot and any(
            _TIMER.search(entry.comment.body) for entry in since if entry.comment
        )

    def wait(self, at: times.Time | None) -> float | None:
        """The seconds from `at` to the close, if both times are known."""
        return times.seconds_between(at, self.closed_at) if at and self.closed_at else None
