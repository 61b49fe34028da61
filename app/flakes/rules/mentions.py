"""What one text says about one test, and the key under which that is found."""

from dataclasses import dataclass
from functools import lru_cache

from app.events import Trust
from app.evidence import names
from app.evidence.names import TestName
from app.evidence.symptoms import Symptom
from app.lifecycle.history import Entry
from app.lifecycle.people import is_bot
from app.times import Time

BODY = "body"
"""The place of a thread's title and description."""
BUILD, POST = "build", "post"
"""The places of a build's mail, and of a person's."""
OWN_MARKER = "<!-- triagebox"
"""Starts the hidden marker in whatever Triagebox writes, which is never a new report."""
UNDONE = "undone"
"""A `said` which means that the commit or pull request named has been reverted."""


@dataclass(frozen=True, slots=True)
class TestMention:
    """What one text says about one test. With none of its flags set, it only adds a known name."""

    name: str
    spellings: tuple[str, ...]
    """The text's other names for the test."""
    place: str
    """`BODY`, or a comment's kind and id, such as `comment-12`."""
    author: str | None
    at: Time | None
    polled: bool
    about: bool = False
    """The thread is an issue about this test, for whatever reason."""
    tracks: bool = False
    """That issue reports the test failing."""
    sighting: bool = False
    flaky: bool = False
    """The failure is said to be intermittent."""
    signature: str | None = None
    commit: str | None = None
    """The commit on which it was seen, if the text names just one."""
    tickets: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    """What this pull request does to the test."""
    branch: str | None = None
    """The release branch on which it was seen, or something was done to it."""
    said: str | None = None
    """What the text says has been done to the test, by `commit` or the pull request that it `cites`."""
    cites: int | None = None
    automatic: bool = False
    """That follows from the issue's being open or closed."""
    shorter: tuple[str, ...] = ()
    """The class or function that stands in the name as it is written here, and that the name is not."""
    symptom: Symptom | None = None

    @property
    def is_subject(self) -> bool:
        """Whether the issue is about the test, or the pull request changes it."""
        return bool(self.about or self.actions)

    @property
    def matters(self) -> bool:
        """Whether it says more than a name."""
        return bool(self.about or self.sighting or self.actions or self.tickets or self.said)


def is_ours(text: str, author: str | None) -> bool:
    """Whether Triagebox wrote `text`."""
    return OWN_MARKER in text and is_bot(author)


def origin_of(entry: Entry) -> TestMention:
    """Where, when and by whom a timeline's entry says something. It is of no test yet."""
    place = f"{entry.kind}-{entry.at or 'undated'}"
    return TestMention("", (), place, entry.actor, entry.at, entry.trust <= Trust.POLLED)


@lru_cache(maxsize=50_000)
def parsed(name: str) -> TestName:
    """A stored name, parsed."""
    return names.parse(name)


def key_of(name: str) -> str:
    """The key that all forms of a name share."""
    return parsed(name).key
