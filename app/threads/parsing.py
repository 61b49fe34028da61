"""All that can be worked out from one thread's own events. It is the slow part, and needs no lock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from app.events import Committed, Event, Ref, Trust
from app.evidence import branches, changes, references
from app.evidence.reverts import quoted_title, reverted
from app.lifecycle import commits, keywords, landing, links, reverts, ticket_keys
from app.lifecycle.discussion import Discussion
from app.lifecycle.fixes import Fixes
from app.lifecycle.fold import fold
from app.lifecycle.history import History
from app.lifecycle.keywords import Role
from app.lifecycle.remarks import Localise, Remark, remarks
from app.lifecycle.surroundings import Other, Surroundings
from app.store.repositories import Repository, RepositoryIndex
from app.threads.corrections import Standing


@dataclass(frozen=True)
class ParsedThread:
    """What one thread's own events say."""

    thread_id: int
    tracker: str
    history: History
    corrections: Standing
    remarks: list[Remark]
    roles: dict[Ref, Role]
    """For a pull request, what it does to each thread that it names."""
    reverts: list[Ref]
    """For a pull request, the changes that it takes back."""
    reverts_subject: str | None
    """The `subject` of what it takes back, if it gives no number."""
    shown_closer: Ref | None
    """The closer that a source shows."""
    blamed: list[Ref]
    commits: list[tuple[Other, Role]]
    """The commits that name this thread."""
    facts: Other
    """What other threads need to know of this one."""
    ending_polled: bool = False
    """Only polled mail says how it ended."""
    decided_closer: Ref | None = None
    linked: Sequence[Ref] = ()
    """For a ticket, the pull requests that it links to or has copies from."""

    @property
    def names(self) -> list[Ref]:
        """What other threads call it: its number, or each key that it has had."""
        return _names(self.history)


def parse_events(
    repo_index: RepositoryIndex,
    repository: Repository,
    thread_id: int,
    tracker: str,
    events: Sequence[Event],
    corrections: Standing,
) -> ParsedThread | None:
    """Read a thread; None if it is not to be listed."""
    history = fold(events, repository.default_branch)
    if history is None:
        return None
    localise: Localise = partial(repo_index.localise, within=repository)
    # "#12" in another tracker's ticket is a GitHub number, and never the ticket itself.
    seen_as = replace(history, number=0) if tracker else history
    said = remarks(seen_as, repository.host, localise)
    pushed = [event for event in sorted(events, key=lambda event: event.key) if isinstance(event, Committed)]
    naming = _commit_roles(pushed, seen_as, _names(history), repository, localise)
    undone = reverted(history.title, history.body, repository.host) if history.kind == "pull" else []
    closer = corrections.get(("closed-via", ""))
    return ParsedThread(
        thread_id=thread_id,
        tracker=tracker,
        history=history,
        corrections=corrections,
        remarks=said,
        roles=links.pull_roles(history, repository.host, localise),
        reverts=[ref for ref in map(localise, undone) if ref != Ref(history.number)],
        reverts_subject=reverts.subject(quoted_title(history.title))
        if history.kind == "pull" and not any(ref.number for ref in undone)
        else None,
        shown_closer=localise(history.ending.via) if history.ending and history.ending.via else None,
        blamed=links.suspected(seen_as, said, repository.host, localise),
        commits=naming,
        facts=_facts(history, said, naming, repository),
        ending_polled=_ending_polled(history, events, repository),
        decided_closer=localise(Ref(**closer.value)) if closer else None,
        linked=_linked(history, repository.host, localise),
    )


def _names(history: History) -> list[Ref]:
    former = history.ticket.former_keys if history.ticket else ()
    return [Ref(history.number, tracker=history.tracker), *map(Ref.of_key, former)]


def _linked(history: History, host: str, localise: Localise) -> list[Ref]:
    if history.ticket is None:
        return []
    found = references.find(" ".join(history.ticket.remote_links), host)
    pulls = (*(each.ref for each in found if each.kind == "pull"), *history.ticket.relayed)
    return list(dict.fromkeys(map(localise, pulls)))


def _ending_polled(history: History, events: Sequence[Event], repository: Repository) -> bool:
    trusted = [event for event in events if event.trust > Trust.POLLED]
    if history.ending is None or len(trusted) == len(events):
        return False
    without = fold(trusted, repository.default_branch)
    return without is None or without.state != history.state


def _commit_roles(
    pushed: list[Committed], history: History, names: list[Ref], repository: Repository, localise: Localise
) -> list[tuple[Other, Role]]:
    """What each commit does to the thread. One that reverts another has taken that one back."""
    own, host = names[0], repository.host
    made = [(_as_change(commit, history, repository), commit.body) for commit in pushed]
    undoing = [
        (change, localise(ref)) for change, body in made for ref in reverted(*body.partition("\n")[::2], host)
    ]
    found: list[tuple[Other, Role]] = []
    for change, body in made:
        roles = {role for ref, role in keywords.roles(body, host) if localise(ref) == own}
        change = reverts.as_it_stands(change, (by for by, ref in undoing if change.is_named_by(ref)))
        found += [(change, keywords.strongest(roles))] if roles else []
        keyed = ticket_keys.roles(body.partition("\n")[0]) if own.tracker else {}
        found += [(change, role) for ref, role in keyed.items() if ref in names]
    # Whether a fix stands decides what is quarantined, where polled mail has no say.
    trusted = {commit.sha for commit in pushed if commit.trust > Trust.POLLED}
    return found + [(by, "reverts") for by, ref in undoing if ref == own and by.commit in trusted]


def _as_change(commit: Committed, history: History, repository: Repository) -> Other:
    pull = commits.merged_pull(commit.body)
    return Other(
        Ref(pull) if pull and pull != history.number else Ref(commit=commit.sha),
        author=commit.actor,
        closed_at=commit.at,
        commit=commit.sha,
        on_default_branch=commits.is_default_branch(commit.branch, repository.default_branch),
        disables_test=_disables_a_test(commit.body.partition("\n")[0], ""),
    )


def _disables_a_test(title: str, body: str) -> bool:
    return {change.action for change in changes.proposed(title, body)} == {changes.Action.DISABLE}


def _facts(
    history: History, said: list[Remark], naming: list[tuple[Other, Role]], repository: Repository
) -> Other:
    ending = history.ending
    if history.kind == "issue":
        return Other(_names(history)[0], "issue", "unknown", may_have_landed=history.state == "unknown")
    talk = Discussion(history, said)
    closer = landing.find(Fixes(talk, Surroundings(changes=naming)))
    has_landed = landing.has_landed(talk, closer)
    return Other(
        Ref(history.number),
        state="merged" if has_landed else history.state,
        author=history.author,
        opened_at=history.opened_at,
        closed_at=ending.at if ending else None,
        commit=closer.ref.commit if has_landed and closer and closer.ref else None,
        may_have_landed=bool(ending and ending.merge_unknown),
        closed_by_bot=talk.closed_by_bot
        and not talk.timed_out
        and not has_landed
        and history.state == "closed",
        subject=reverts.subject(history.title),
        on_default_branch=not branches.of_pull(history.title, history.base_branch, repository.default_branch),
        disables_test=_disables_a_test(history.title, history.body),
        reverted_at=reverts.announced(history) if has_landed else None,
    )
