"""The changes around a thread, and whether each could be what ended it."""

from dataclasses import dataclass, replace

from app import times
from app.events import Certainty
from app.lifecycle.copies import MAIL_DELAY, near
from app.lifecycle.discussion import AFTERWORD_SECONDS, Discussion, may_follow
from app.lifecycle.remarks import Remark
from app.lifecycle.surroundings import Finding, Other, Surroundings

SOON_SECONDS = 30 * times.DAY_SECONDS


def quoted(remark: Remark, certainty: Certainty) -> Finding:
    """A finding that rests on someone's words."""
    reason = f"{remark.author or 'someone'} wrote: {remark.said.quote}"
    return Finding(remark.said.ref, certainty, reason, remark.comment_id)


def by_keyword(fix: Other) -> Finding:
    return Finding(fix.ref, "stated", f"{fix} has a closing keyword for it, and is merged")


@dataclass(frozen=True)
class Fixes:
    """Judges the changes in `around` by the times and words of `talk`."""

    talk: Discussion
    around: Surroundings

    def named(self, remark: Remark) -> Other | None:
        """What is known of the thread or commit that `remark` names."""
        return self.around.other(remark.said.ref)

    def merged(self, *roles: str) -> list[Other]:
        """The merged changes that name the thread in one of `roles`: pull requests and the latest first."""
        found = [
            change
            for change, role in self.around.changes
            if role in roles and change.state == "merged"
            if change.on_default_branch and self.talk.follows_reopen(change)
        ]
        return sorted(found, key=lambda fix: (fix.ref.number is not None, fix.closed_at or ""), reverse=True)

    def came_with_close(self, fix: Other, seconds: float = MAIL_DELAY) -> bool:
        both = fix.closed_at, self.talk.closed_at
        return all(at and not times.is_day(at) for at in both) and near(*both, seconds)

    def stood(self, fix: Other) -> bool:
        """Whether `fix` had landed by the close, and had not been reverted."""
        closed_at = self.talk.closed_at or "~"
        is_late = (fix.closed_at or "") > closed_at and not near(fix.closed_at, closed_at, AFTERWORD_SECONDS)
        return not is_late and (fix.reverted_at is None or fix.reverted_at > closed_at)

    def names_an_issue(self, remark: Remark) -> bool:
        other = self.named(remark)
        return other.kind == "issue" if other else remark.said.ref in self.talk.called_issues

    def fits(self, remark: Remark) -> bool:
        """Whether what `remark` names may be a change that had landed by the close, and stood."""
        other = self.named(remark)
        return not other.is_no_fix and self.stood(other) if other else not self.names_an_issue(remark)

    def is_news(self, fix: Other) -> bool:
        """Whether `fix` was merged while the issue was open. What was merged before may be its cause."""
        is_later = fix.state == "merged" and (fix.closed_at or "") > (self.talk.history.opened_at or "~")
        return is_later and self.stood(fix) and self.talk.follows_reopen(fix) and not self.talk.denies(fix)

    def names_news(self, remark: Remark) -> bool:
        """The same for what `remark` names. Of a pull request that is not stored, its number tells."""
        if other := self.named(remark):
            return self.is_news(other)
        ref = remark.said.ref
        return bool(ref and not ref.repo and (ref.number or 0) > self.talk.history.number) and self.fits(
            remark
        )

    def was_followed(self, fix: Other, replies: int = 0) -> bool:
        """Whether the close soon followed the merge of `fix`, with at most so many `replies` of substance."""
        talk, wait = self.talk, self.talk.wait(fix.closed_at)
        since = [t for t in talk.turns if t.index < talk.close and may_follow(t.comment.at, fix)]
        return (wait is None or wait <= SOON_SECONDS) and sum(
            not turn.only_agrees for turn in since
        ) <= replies

    def with_both_names(self, finding: Finding) -> Finding:
        """Give both the pull request and its commit where one leads to the other."""
        ref, other = finding.ref, self.around.other(finding.ref)
        if ref and not (ref.number and ref.commit) and other and other.ref.number and other.state == "merged":
            return replace(finding, ref=replace(other.ref, commit=other.commit))
        return finding
