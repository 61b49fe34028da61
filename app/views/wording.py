"""The words for threads and their timelines, shared by the terminal and the dashboard."""

import re
from collections.abc import Iterator
from datetime import date, datetime

from app import times
from app.evidence import names
from app.flakes.shapes import Correction
from app.threads.shapes import CommentText, Link, Pointer, Thread, ThreadSummary, ThreadTitle, TimelineEntry

_VERBS = {
    "edited": "edited a comment",
    "removed": "had a comment removed",
    "changes-requested": "requested changes",
    "review-dismissed": "had a review dismissed",
}
_LINKS = {
    "duplicate": ("duplicate of", "duplicated by"),
    "possible-duplicate": ("may duplicate", "may be duplicated by"),
    "recurrence": ("recurrence of", "recurred as"),
    "same-test": ("same test as", "same test as"),
    "same-error": ("same error as", "same error as"),
    "proposed-fix": ("fix proposed in", "proposed fix for"),
    "suspected-cause": ("suspected cause:", "suspected of causing"),
    "disabled-by": ("test disabled by", "disables the test of"),
    "re-enabled-by": ("test re-enabled by", "re-enables the test of"),
    "tracked-in": ("tracked in", "tracks"),
    "mention": ("mentions", "mentioned by"),
}


def thread_name(thread: ThreadTitle) -> str:
    """`owner/repo#12`, or a ticket's key."""
    return thread["key"] or f"{thread['repo']}#{thread['number']}"


def target(pointer: Pointer | ThreadTitle | TimelineEntry, own_repo: str) -> str:
    """The shortest name, seen from the repository `own_repo`, of what a link or finding points at."""
    if key := pointer.get("key"):
        return str(key)
    repo = "" if pointer["repo"] == own_repo else pointer["repo"]
    if pointer["number"] is not None:
        return f"{repo}#{pointer['number']}"
    return f"{repo and repo + '@'}{str(commit)[:7]}" if (commit := pointer.get("commit")) else ""


def state(thread: ThreadSummary) -> str:
    """Such as `open`, `closed via #20367` or `merged as c91b1e0`."""
    if not (via := thread["closed_via"]):
        return thread["state"]
    return f"{thread['state']} {'as' if thread['state'] == 'merged' else 'via'} {target(via, thread['repo'])}"


def when(time: times.Time | None) -> str:
    """A time to the minute, a day, or `undated`."""
    return time[:16].replace("T", " ") if time else "undated"


def happening(entry: TimelineEntry, thread: Thread) -> str:
    """What the actor of a timeline entry did, in words."""
    kind = entry["kind"]
    endings = [other for other in thread["timeline"] if other["kind"] in ("closed", "merged", "reopened")]
    if kind in ("closed", "merged") and entry is endings[-1]:
        return state(thread)
    if kind == "retitled":
        return (
            f"changed the title from “{entry['from']}” to “{entry['to']}”"
            if entry["from"]
            else "changed the title"
        )
    since = " (since deleted)" if entry.get("deleted") else ""
    if kind in ("labeled", "unlabeled"):
        return f"{'added' if kind == 'labeled' else 'removed'} the label {entry['label']}{since}"
    if kind in ("milestoned", "demilestoned"):
        which = f"the milestone {entry['milestone']}{since}" if entry["milestone"] else "a milestone"
        return f"{'added it to' if kind == 'milestoned' else 'removed it from'} {which}"
    if kind in ("assigned", "unassigned"):
        return f"{kind} {entry['assignee'] or 'someone'}"
    if kind == "moved":
        return f"moved it here from {entry['key']}"
    if kind in ("fix-proposed", "transferred"):
        verb = "proposed a fix in" if kind == "fix-proposed" else "moved it to"
        return f"{verb} {target(entry, thread['repo']) if 'repo' in entry else 'another repository'}"
    return _VERBS.get(kind, kind)


def with_texts(thread: Thread) -> list[tuple[TimelineEntry, CommentText | None]]:
    """Each timeline entry with its text: a comment, or the description in a comment's shape."""
    description = CommentText(id=None, body=thread["body"], truncated=thread["body_truncated"], path=None)
    texts: dict[str, Iterator[CommentText]] = {
        "opened": iter([description]),
        "commented": iter(thread["comments"]),
    }
    return [
        (entry, next(texts[entry["kind"]]) if entry["kind"] in texts else None)
        for entry in thread["timeline"]
    ]


def of_ticket(thread: Thread) -> dict[str, str]:
    """The fields that a ticket has a value in, under Jira's names for them."""
    if (ticket := thread["ticket"]) is None:
        return {}
    fields = {
        "Type": ticket["type"],
        "Priority": ticket["priority"],
        "Status": ticket["status"],
        "Resolution": ticket["resolution"],
        "Components": ", ".join(ticket["components"]),
        "Affects": ", ".join(ticket["affects_versions"]),
        "Fix versions": ", ".join(ticket["fix_versions"]),
        "Formerly": ", ".join(ticket["former_keys"]),
    }
    return {name: words for name, words in fields.items() if words}


def link(link: Link) -> str:
    """The words that go before a link's target."""
    forwards, backwards = _LINKS[link["type"]]
    if link["type"] == "possible-duplicate" and link["score"] is not None and not link["confident"]:
        return "possibly related to"
    return backwards if link["inverse"] else forwards


def short_name(thread: ThreadTitle) -> str:
    """`#12`, or a ticket's key."""
    return thread["key"] or f"#{thread['number']}"


def day(when: date, *, with_year: bool = True) -> str:
    """Such as `3 Mar 2024`."""
    return f"{when.day} {when:%b}" + (f" {when.year}" if with_year else "")


def day_of(time: times.Time) -> str:
    return day(date.fromisoformat(time[:10]))


def ago(time: times.Time | None, now: datetime) -> str:
    """How long ago something recent was; otherwise its day. A date is never given an hour."""
    if time is None:
        return "undated"
    moment = times.to_datetime(time)
    seconds = (now - moment).total_seconds()
    if times.is_day(time) or not 0 <= seconds < 14 * times.DAY_SECONDS:
        return day(moment.date(), with_year=moment.year != now.year)
    return "just now" if seconds < 60 else f"{span(seconds)} ago"


def span(seconds: float) -> str:
    """A length of time, roughly: `40 s`, `5 min`, `3 h` or `12 days`."""
    if seconds < 60:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    if seconds < 3600:
        return f"{seconds // 60:.0f} min"
    if seconds < 2 * times.DAY_SECONDS:
        return f"{seconds // 3600:.0f} h"
    return f"{seconds // times.DAY_SECONDS:,.0f} days"


def percent(share: float) -> str:
    """A share of one, as a percentage, with a decimal only below 10%."""
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def measure(value: float) -> str:
    """A measurement to about three figures, never with an exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")


def test_parts(name: str) -> tuple[str, str]:
    """A test's name as its file or package, and the rest, which is what tells it from others in a list."""
    place, mark, _ = name.replace(" > ", " › ", 1).partition(" › ")
    if mark and re.fullmatch(r"\S*[./]\S+", place):
        return place, name[len(place) + len(mark) :]
    if "::" not in name and " " not in name and (parsed := names.parse(name)).file:
        return parsed.file.rpartition("/")[::2]
    if "::" in name:
        place, _, own = name.partition("::") if "." in name.partition("::")[0] else name.rpartition("::")
        return place, own
    parts = name.split(".")
    first_class = next((i for i, part in enumerate(parts) if part[:1].isupper()), len(parts) - 1)
    return ("", name) if " " in name else (".".join(parts[:first_class]), ".".join(parts[first_class:]))


def test_decision(said: Correction) -> str:
    """A correction of a flaky test, in words."""
    match said["kind"].partition("-")[0], said["value"]:
        case "merge", name:
            return f"Merged {said['subject']} into {name}"
        case "split" | "part", str(name):
            return f"Split off {said['subject']} from {name}"
        case "split", _:
            return f"Split off {said['subject']}"
        case "snooze", str(until):
            return f"Snoozed until {until[:10]}"
        case "drop", {"sighting": str(sighting)}:
            return f"Dropped the report on {sighting.partition('/')[0]}"
    return "Dismissed"
