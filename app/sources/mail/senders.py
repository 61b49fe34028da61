"""Decides who sent a message, and so which reader gets it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from app.sources import gitbox
from app.sources.jira import notifications as jira
from app.sources.limits import Unreadable
from app.sources.mail import banners, builds, commits, early_relays, notifications, posts
from app.sources.mail.message import Message
from app.sources.outcomes import Failed, Outcome, Skipped

Reader: TypeAlias = Callable[[Message], Sequence[Outcome]]

# Archives shorten or respell the address, and a list that rewrites it keeps the name.
_GITBOX = re.compile(
    r"(?<![\w.+-])(?:git|gitbox|gi?t?\.\.\.)(?:@| at )(?:git\.|gitbox\.)?apache\.org\b"
    r"|^\W{0,2}GitBox\b|\((?:via )?GitHub\)",
    re.IGNORECASE,
)
# Discussions and Actions count too: what such a mail quotes further down is not its own first line.
_FIRST_LINE = re.compile(
    "|".join(
        re.sub(r"\?P<\w+>", "?:", pattern)
        for pattern in (
            gitbox.ACTION_LINE.pattern,
            early_relays.MIRROR_ACTION_LINE.pattern,
            re.escape(commits.INTRODUCTION),
            r"GitHub user \S+ |The GitHub Actions job ",
        )
    )
)


def is_gitbox(sender: str) -> bool:
    """Whether a From header is GitBox's, or that of one of the relays before it."""
    return _GITBOX.search(sender) is not None


def readers_for(
    sender: str | None, subject: str, message_id: str | None, headers: Mapping[str, str], repo: str | None
) -> list[Reader]:
    """The readers that may find something under these headers. With none, the body can stay unread."""
    if notifications.is_notification(sender, message_id):
        return [notifications.events]
    if sender is None:
        return [gitbox.events, commits.events, jira.events, builds.of_actions, builds.of_jenkins]
    if is_gitbox(sender):
        return [gitbox.events, commits.events, builds.of_actions]
    if gitbox.JIRA_BOT in sender or jira.is_one(sender, subject):
        return [jira.events]
    of_people: list[Reader] = (
        [posts.events] if repo and posts.is_for_developers(headers.get("list-id")) else []
    )
    if builds.is_of_jenkins(subject, headers):
        return [builds.of_jenkins, *of_people]
    return [commits.events] if commits.SUBJECT.search(subject) else of_people


def read(message: Message) -> Sequence[Outcome]:
    """The events in `message`, or else that it was skipped or why it failed."""
    readers = readers_for(message.sender, message.subject, message.message_id, message.headers, message.repo)
    try:
        for version in _versions(message):
            for reader in readers:
                if events := reader(version):
                    return events
    except Unreadable as error:
        return [Failed(message.origin, str(error))]
    return [Skipped(message.origin)]


def _versions(message: Message) -> Iterator[Message]:
    """The message, and then the same without a banner. With no sender, a banner may be a person's reply."""
    yield message
    if message.sender and (first := banners.below(message.body, _FIRST_LINE)) and first.start():
        yield replace(message, body=message.body[first.start() :])
