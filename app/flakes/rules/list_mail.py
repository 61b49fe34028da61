"""What a list's mail says about tests: a build's gives sightings, and a person's only names them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from app.events import BuildPosted, Event, Posted, Trust
from app.evidence import names, reading, signatures, symptoms
from app.evidence.catalogue import Basis, Catalogue, Learned
from app.evidence.diagnosis import diagnose
from app.evidence.errors import Kind
from app.evidence.names import TestName
from app.evidence.proposals import MAX_TESTS, Mention, Role
from app.flakes.rules import sightings
from app.flakes.rules.mentions import BUILD, POST, TestMention
from app.flakes.rules.thread_mentions import ThreadMentions

# How Jenkins's Email Extension plugin lists the failed tests.
_LISTED = re.compile(
    r"^(?:FAILED|REGRESSION): +(\S+\.[^\s\[(]+).*\n+(?:Error Message:\n((?:.+\n){0,20}))?", re.M
)
_OF_A_PROPOSAL = re.compile(r"(?i)\bPR\b|pull[ _-]?request|pre-?commit|pre-?merge|gerrit")
_MESSAGE_ROWS = 8


@dataclass(frozen=True, slots=True)
class Mail:
    """The best copy of one mail, and what its log shows."""

    posted: Posted
    failed: tuple[Mention, ...] = ()
    signature: str | None = None
    kind: Kind | None = None

    @property
    def is_polled(self) -> bool:
        return self.posted.trust <= Trust.POLLED


def read(events: Sequence[Event]) -> Mail | None:
    """None if these are the events of something else."""
    copies = (event for event in events if isinstance(event, Posted))
    posted = max(copies, key=lambda copy: (copy.trust, len(copy.body), copy.key), default=None)
    if not isinstance(posted, BuildPosted):
        return Mail(posted) if posted else None
    found = diagnose(posted.body)
    failed = [
        Mention(
            names.parse(name),
            Role.FAILED,
            signature=signatures.of_message(message.split("\n")[:_MESSAGE_ROWS]),
        )
        for name, message in _LISTED.findall(posted.body)[:MAX_TESTS]
    ]
    if failed:
        return Mail(posted, tuple(failed), failed[0].signature, Kind.TEST)
    failed = [
        Mention(each.name, Role.FAILED, signature=each.signature) for each in found.failures[:MAX_TESTS]
    ]
    return Mail(posted, tuple(failed), found.signature, found.kind)


def is_of_a_proposal(job: str) -> bool:
    """Whether the job builds changes that are not merged, which may themselves be what fails."""
    return _OF_A_PROPOSAL.search(job.replace("_", "-")) is not None


def taught(mail: Mail) -> list[tuple[TestName, Learned]]:
    return [] if mail.is_polled else list(dict.fromkeys((each.name, Learned.PASTED) for each in mail.failed))


def take(mail: Mail, known: Catalogue) -> ThreadMentions:
    posted = mail.posted
    if not isinstance(posted, BuildPosted):
        named = reading.read(posted.body, posted.title or "", known).tests
        return ThreadMentions(
            tuple(
                TestMention(each.name.text, (), POST, posted.actor, posted.at, mail.is_polled)
                for each in named
                if known.knows(each.name)
            )
        )
    left_out = set(mail.failed) if is_of_a_proposal(posted.job) else sightings.crowd(mail.failed)
    failed = {
        each.name: each.signature
        for each in reversed(mail.failed)
        if each not in left_out and known.admits(each.name, Basis.CONVENTION)
    }
    return ThreadMentions(
        tuple(
            TestMention(
                *(name.text, (), BUILD, posted.actor, posted.at, mail.is_polled),
                sighting=True,
                signature=signature,
                symptom=symptoms.in_output(posted.body, signature),
                commit=posted.commit,
                branch=posted.branch,
            )
            for name, signature in sorted(failed.items())
        )
    )
