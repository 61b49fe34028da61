"""What other threads and commits contribute to one thread's conclusions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from app.events import Certainty, Ref, ThreadKind
from app.lifecycle.commits import same_commit
from app.lifecycle.history import State
from app.lifecycle.keywords import Role
from app.times import Time


@dataclass(frozen=True, slots=True)
class Other:
    """Another thread, or a commit, which counts as a pull request merged when it was pushed."""

    ref: Ref
    kind: ThreadKind = "pull"
    state: State = "merged"
    author: str | None = None
    opened_at: Time | None = None
    closed_at: Time | None = None
    commit: str | None = None
    may_have_landed: bool = False
    """Closed, but perhaps merged or applied by hand. Or so little is known that it may be no issue."""
    closed_by_bot: bool = False
    """A merge bot may have applied it, though GitHub calls it closed."""
    subject: str | None = None
    """Stands for its title, by which a revert may name it."""
    on_default_branch: bool = True
    disables_test: bool = False
    reverted_at: Time | None = None
    """When a merged change took it back; empty if that is undated."""
    reverted_by: int | None = None

    def __str__(self) -> str:
        ref = self.ref
        name = f"{ref.repo or ''}#{ref.number}" if ref.number else f"commit {(ref.commit or '')[:7]}"
        return ref.key or name

    def is_named_by(self, ref: Ref) -> bool:
        """Whether `ref` is its number, or a short or long form of its commit."""
        if ref.number:
            return (ref.number, ref.repo, ref.tracker) == (self.ref.number, self.ref.repo, self.ref.tracker)
        return bool(ref.commit and self.commit and same_commit(ref.commit, self.commit))

    @property
    def is_no_fix(self) -> bool:
        """Whether it is an issue, or a pull request known to be unmerged."""
        return (
            self.kind == "issue"
            or self.state == "open"
            or (self.state == "closed" and not self.may_have_landed)
        )

    @property
    def cannot_have_closed(self) -> bool:
        """Whether it is so surely no fix that not even a maintainer's word makes it one."""
        return self.is_no_fix and not (self.may_have_landed or self.closed_by_bot)


@dataclass(frozen=True, slots=True)
class Surroundings:
    """The threads that this one names, and the changes that name this one."""

    named: Mapping[Ref, Other] = field(default_factory=dict)
    changes: Sequence[tuple[Other, Role]] = ()
    undone: Sequence[Ref] = ()
    """The pull requests that this one reverts by their commits or titles."""
    linked: Sequence[Ref] = ()
    """The pull requests that this ticket links to, or has copies from."""

    def other(self, ref: Ref | None) -> Other | None:
        """What is known of a thread or a commit."""
        if ref and ref in self.named:
            return self.named[ref]
        known = chain(
            () if ref is None or not ref.commit else self.named.values(), (c for c, _ in self.changes)
        )
        return next((other for other in known if ref and other.is_named_by(ref)), None)


@dataclass(frozen=True, slots=True)
class Finding:
    """A conclusion, how sure it is, and what it rests on."""

    ref: Ref | None
    certainty: Certainty
    reason: str
    comment_id: int | None = None
