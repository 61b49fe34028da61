"""Example issues and labels for the tests of learning and replay."""

from app.config import RepoConfig
from app.events import Labeled
from app.names import parse_thread
from app.pipeline import backlog
from app.store import configs
from app.store.repositories import RepositoryIndex
from app.threads import corrections
from app.threads import queries as threads
from tests.examples import ADMIN, DAY, MAINTAINER, NAME, REPO, at, opened

BOT = "example-triagebox[bot]"
FLAKY = "Flaky test: test_upload fails intermittently on CI"
CRASH = (
    "Parser crashes on an empty manifest with trailing comma",
    "When the manifest is empty apart from a trailing comma, the parser crashes while reading the header "
    "section, instead of reporting a syntax problem to the caller.",
)
_PARTS = ("cache", "exporter", "sidebar", "scheduler", "toolbar", "importer", "renderer")
_WISHES = ("Document the {}", "Add an option to the {}", "Rename the {} module")


def labeled(number, minute, label, actor=MAINTAINER, **fields):
    return Labeled(
        **{"repo": REPO, **fields}, source="mail", number=number, at=at(minute), actor=actor, label=label
    )


def jargon(count=128, *, actor=MAINTAINER, first=1, **fields):
    """A project that calls a slowdown a gribble, which no shipped model can know. One issue in four is."""
    for number in range(first, first + count):
        part, minute = _PARTS[number % len(_PARTS)], number * DAY // 2
        is_slow = number % 4 == 0
        title = f"The {part} has a gribble" if is_slow else _WISHES[number % 3].format(part)
        yield opened(number, minute, title, **fields)
        yield labeled(number, minute + 60, "perf" if is_slow else "enhancement", actor, **fields)


def areas(count=240, *, label="Wallet", actor=MAINTAINER, first=1, start=0, **fields):
    """A project that gives `label` to what is about its keystore: one thread in three, issue or not."""
    for number in range(first, first + count):
        part, minute = _PARTS[number % len(_PARTS)], start * DAY + number * DAY // 4
        is_case = number % 3 == 0
        title = f"Keystore forgets the {part}" if is_case else _WISHES[number % 5 % 3].format(part)
        yield opened(number, minute, title, thread_kind="pull" if number % 2 else "issue", **fields)
        yield labeled(number, minute + 60, *((label, actor) if is_case else ("Other", MAINTAINER)), **fields)


def repository(box):
    with box.store.read() as connection:
        return RepositoryIndex(connection).find(NAME)


def configure(box, **config):
    with box.store.write() as connection:
        configs.save(connection, repository(box).id, RepoConfig(**config), box.context.now(), ADMIN)
    backlog.catch_up(box.context)


def correct(box, number, kind, subject, value, minute=DAY):
    with box.store.write() as connection:
        row = threads.locate(connection, RepositoryIndex(connection), parse_thread(f"{NAME}#{number}"))
        correction = corrections.Correction(kind, subject, value, MAINTAINER, at(minute))
        corrections.record(connection, row["repository_id"], row["thread_id"], correction)
    backlog.catch_up(box.context)


def labels_of(box, number):
    """Each label's source, or `suggested`."""
    thread = box.show(f"{NAME}#{number}")
    suggested = {label["name"]: "suggested" for label in thread["suggested_labels"]}
    return suggested | {label["name"]: label["source"] for label in thread["labels"]}


def view(box, function):
    with box.store.read() as connection:
        return function(connection, repository(box))
