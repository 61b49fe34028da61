"""The part of a thread's discussion that still counts: who spoke last, and how that stands to the close."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from app import times
from app.lifecycle.history import Comment, History
from app.lifecycle.people import is_bot, same_person
from app.lifecycle.remarks import Remark, place_of_close
from app.lifecycle.surroundings import Other

AFTERWORD_SECONDS = 3600
"""A comment this soon after a close still explains it."""
_EXCHANGE_SECONDS = 2 * times.DAY_SECONDS
"""Comments this close together are one exchange, whatever the later ones go on to."""
_EXCHANGE_TURNS = 2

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

    @property
    def only_agrees(self) -> bool:
        """Whether it lets the words before it stand: thanks, "closing", "yes, that is fixed"."""
        agreeing = {r.said.quote for r in self.remarks if r.said.claim in _AGREEING}
        rest = [r.said for r in self.remarks if r.said.quote not in agreeing]
        is_friendly = (agreeing or self.says("closing")) and not self.says("dispute", "not-fix")
        return bool(is_friendly) and all(said.is_brief and not said.is_question for said in rest)


class Discussion:
    """The remarks since the last reopen, which clears all that was said before it."""

    def __init__(self, history: History, remarks: list[Remark]) -> None:
        self.history = history
        reopen = history.last_reopen
        self._reopen = None if reopen is None else history.timeline[reopen]
        since = [remark for remark in remarks if reopen is None or remark.index > reopen]
        self.remarks = [remark for remark in since if not is_bot(remark.author)]
        self.by_closing_bot = [r for r in since if r.index >= 0 and is_bot(r.author)]
        self.close = place_of_close(history)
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
        ending = self.history.ending
        if ending is None or self.closed_by_bot:
            return []
        after = [t for t in self.turns if t.index > self.close and self._is_afterword(t)][:_EXCHANGE_TURNS]
        found = list(self.last_words)
        earlier = [turn for turn in self.turns if found and turn.index < found[-1].index]
        for turn in earlier[: -_EXCHANGE_TURNS - 1 : -1]:
            wait = self.wait(turn.comment.at)
            if wait is None or wait > _EXCHANGE_SECONDS:
                break
            found.append(turn)
        own = [turn for turn in after if same_person(turn.comment.author, ending.actor)]
        return [*own, *found, *(turn for turn in after if turn not in own)]

    def _is_afterword(self, turn: Turn) -> bool:
        wait = self.wait(turn.comment.at)
        if wait is None:
            return self.history.timeline[turn.index - 1].kind in ("closed", "merged")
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

    def is_with_close(self, remark: Remark) -> bool:
        """Whether whoever closed the thread wrote `remark` as they did so."""
        ending = self.history.ending
        by_closer = ending is not None and same_person(remark.author, ending.actor)
        return by_closer and abs(self.wait(remark.at) or 0) <= AFTERWORD_SECONDS

    def standing(self, *claims: str) -> list[Remark]:
        """The remarks with one of `claims` that no one has since disputed, the latest comment's first."""
        found = [r for r in self.remarks if r.said.claim in claims and not self._is_disputed(r)]
        return sorted(found, key=lambda remark: -remark.index)

    def _is_disputed(self, remark: Remark) -> bool:
        is_duplicate = remark.said.claim == "duplicate"
        if not is_duplicate and remark.said.claim in ENDINGS - {"fixed"}:
            return False
        return any(
            later.index > remark.index
            and later.said.claim in (("not-duplicate",) if is_duplicate else ("dispute", "not-fix"))
            and later.said.ref in (None, remark.said.ref)
            for later in self._objections
        )

    @cached_property
    def _objections(self) -> list[Remark]:
        """What is said after the close does not change why it was closed."""
        before = [remark for remark in self.remarks if remark.index < self.close]
        return [r for r in before if r.said.claim in ("dispute", "not-fix", "not-duplicate")]

    def denies(self, change: Other) -> bool:
        """Whether someone says that `change` is not the fix, or that the fault remained after its merge."""
        return any(
            (said.claim == "not-fix" and said.ref and change.is_named_by(said.ref))
            or (said.claim == "dispute" and remark.at and change.closed_at and remark.at > change.closed_at)
            for remark in self._objections
            for said in [remark.said]
        )

    def follows_reopen(self, change: Other) -> bool:
        """Whether `change` is shown to have landed after the last reopen, if there was one."""
        if self._reopen is None:
            return True
        reopened_at = self._reopen.at or self._reopen.not_after
        return bool(reopened_at and change.closed_at and change.closed_at > reopened_at)

    @property
    def closed_by_bot(self) -> bool:
        """A bot that closes has its own cause, such as a merge or a timer."""
        return self.history.ending is not None and is_bot(self.history.ending.actor)

    @cached_property
    def timed_out(self) -> bool:
        """Whether a bot closed it for inactivity."""
        marked = any(
            word in name.lower() for name in self.history.tracker_labels for word in ("stale", "rotten")
        )
        last = self.turns[-1].index if self.turns else -1
        said = any(r.said.claim == "stale" and r.index > last for r in self.by_closing_bot)
        return self.closed_by_bot and (said or (marked and bool(self.by_closing_bot)))

    def wait(self, at: times.Time | None) -> float | None:
        """The seconds from `at` to the close, if both times are known."""
        ending = self.history.ending
        return times.seconds_between(at, ending.at) if at and ending and ending.at else None
