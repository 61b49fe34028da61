"""Decides who sent a message, and so which reader gets it. People's mail gets none."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from app.events import Event
from app.sources import gitbox
from app.sources.limits import Unreadable
from app.sources.mail import banners, commits, early_relays, notifications
from app.sources.mail.message import Message
from app.sources.outcomes import Failed, Outcome, Skipped

Reader: TypeAlias = Callable[[Message], list[Event]]

# Archives shorten or respell the address, and a list that rewrites it keeps the name.
_GITBOX = re.compile(
    r"(?<![\w.+-])(?:git|gitbox|gi?t?\.\.\.)(?:@| at )(?:git\.|gitbox\.)?apache\.org\b"
    r"|^\W{0,2}GitBox\b|\((?:via )?GitHub\)",
    re.IGNORECASE,
)
_JIRA_BOT = "ASF GitHub Bot"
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


def readers_for(sender: str | None, subject: str, message_id: str | None) -> list[Reader]:
    """The readers that may find something under these headers. With none, the body can stay unread."""
    if notifications.is_notification(sender, message_id):
        return [notifications.events]
    if sender is None:
        return [gitbox.events, commits.events, gitbox.jira_events]
    if is_gitbox(sender):
        return [gitbox.events, commits.events]
    if _JIRA_BOT in sender:
        return [gitbox.jira_events]
    return [commits.events] if commits.SUBJECT.search(subject) else []


def read(message: Message) -> Sequence[Outcome]:
    """The events in `message`, or else that it was skipped or why it failed."""
    readers = readers_for(message.sender, message.subject, message.message_id)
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
