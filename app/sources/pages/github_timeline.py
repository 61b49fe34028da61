"""Finds the timeline in the text of a GitHub page.

Each item has a heading of the form "WHO did WHAT, DATE", on one line or spread over several.
A comment's text is what lies below its heading, less the buttons and badges around it.

Only English is read. An item in unknown words may end up in the text of the comment above it.
"""

import re
from dataclasses import dataclass, replace
from datetime import date

from app import times
from app.sources.mail.message import LOGIN
from app.sources.pages import github_page
from app.sources.pages.github_page import Entry

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_DATE = re.compile(
    r"(?:on |(?<!\S))(?:(?P<exact>[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,15}(?:Z|[-+][0-9:]{5}))"
    rf"|(?P<day>{_MONTH} [0-9]{{1,2}}|[0-9]{{1,2}} {_MONTH})(?:,? (?P<year>[0-9]{{4}}))?"
    r"(?:,? (?:at )?[0-9]{1,2}:[0-9]{2}(?: ?[AP]M)?(?: [A-Z]{2,5}(?:[-+][0-9:]{1,5})?)?)?"
    r"|(?P<relative>(?:[0-9]{1,3}|an?) [a-z]{3,7} ago|yesterday|last (?:week|month|year)|(?:just )?now))"
    r"(?: ?[•·–—].*| via email.*| edited)?$"
)
_DATE_WITHIN = 160

_OTHER_ACTIVITY = (
    r"(?:mentioned|referenced|self-assigned|(?:un)?locked|(?:un)?pinned) this\b.*",
    r"(?:transferred|moved|converted) this\b.*",
    r"(?:added|pushed) (?:a|[0-9]+) commits?\b.*|and (?:others|\S+) added [0-9]+ commits?",
    r"(?:added|removed) this (?:to|from) .+|(?:modified|added) the (?:milestones?|\S+ issue type).*",
    r"(?:assigned|unassigned) \S+(?:,? (?:and )?(?:unassigned )?\S+){0,9}|removed their assignment",
    r"(?:requested|removed|self-requested) (?:a |the )?(?:request for )?review\b.*|dismissed .+ review.*",
    r"(?:deleted|restored|force-pushed) the \S+ branch.*|changed the base branch .+",
    r"(?:linked|removed a link to) (?:a pull request|an issue).*|marked (?:this|#).* as .+",
    r"(?:enabled|disabled) auto-merge.*|locked (?:as .+ )?and limited conversation.*",
    "reviewed|was referenced",
)
_PHRASES = (
    "commented|opened(?: this (?:issue|pull request))?|reopened this(?: issue| pull request)?",
    re.sub(r"\(\?P<\w+>", "(?:", f"{github_page.CLOSED.pattern}|{github_page.MERGED.pattern}"),
    f"{github_page.RETITLED}.+",
    *github_page.VERDICTS,
    *_OTHER_ACTIVITY,
    r"(?P<labelling>(?:added|removed) .+)",
    r"(?P<unknown>[a-z].+)",
)
_WHO = rf"(?:@(?P<avatar>{LOGIN}) )?(?P<actor>{LOGIN})(?P<bot> [Bb]ot)?"
_HEADING = re.compile(rf"{_WHO}(?: (?P<phrase>{'|'.join(_PHRASES)}))?")
_REVIEW_SUMMARY = re.compile(rf"{_WHO} left a comment(?: ?•.*)?")
_HEADING_LINES = 12
_HEADING_LENGTH = 700
_LABELLING = re.compile(r"(added|removed) (?:the (.+) label|(\S+))")

_ABOVE_TEXT = re.compile(
    rf"|@{LOGIN}|Copy link(?: Markdown)?|Author|[Bb]ot|•|(?:[•·] )?(?:Last )?edited(?: by \S+)?|Edits"
    r"|(?:Owner|Member|Collaborator|Contributor|First-time contributor)(?: ?Author)?|Loading"
    r"|More actions|Issue body actions|Quote reply|Uh oh!|There was an error while loading\..*"
    r"|Sorry, something went wrong\.|Choose a reason for hiding this comment"
    r"|The reason will be displayed to .*"
)
_BELOW_TEXT = re.compile(
    r"The text was updated successfully, but these errors were encountered:|Sorry, something went wrong\."
    r"|All reactions|Reactions are currently unavailable|.{1,300} reacted with [a-z ]{1,20} emoji.*"
    r"|.{0,20}React with .{1,200}|Create sub-issue|[0-9]+ (?:hidden|remaining) (?:items?|conversations?).*"
)
_TRAILING = re.compile(rf"{_ABOVE_TEXT.pattern}|Activity|Next|[👍👎😄🎉😕❤🚀👀\ufe0f]+ ?[0-9]*")
_PATH = re.compile(r"(?P<path>[\w./-]{1,300}\.\w{1,10}|[\w.-]{1,100}/[\w./-]{1,300})(?P<mark> .*)?")
_BELOW_PATH = re.compile(r"Outdated|Show resolved|Hide resolved|Comment on lines? |@@ ")


@dataclass(frozen=True, slots=True)
class Heading:
    """An item's heading, and the lines `start` to `end` (exclusive) that it takes up."""

    entry: Entry
    start: int
    end: int


def headings(lines: list[str]) -> list[Heading]:
    """The headings among `lines`, which are stripped."""
    found: list[Heading] = []
    above: list[int] = []
    for index, line in enumerate(lines):
        if not line:
            continue
        above = [*above[-_HEADING_LINES:], index]
        if heading := _heading_ending_at(lines, above, found[-1].entry if found else None):
            found.append(heading)
            above = []
    return found


def entries(lines: list[str], found: list[Heading], end: int) -> list[Entry]:
    """The items under the headings `found`, with each comment's text. The timeline stops at line `end`."""
    result: list[Entry] = []
    path = None
    for index, heading in enumerate(found):
        following = found[index + 1] if index + 1 < len(found) else None
        below = lines[heading.end : following.start if following else end]
        entry = heading.entry
        if entry.comment_kind == "review-comment":
            entry = replace(entry, path=path)
            if result and result[-1].comment_kind and not result[-1].text and result[-1].actor == entry.actor:
                entry = result.pop()  # The current layout heads a comment twice.
        if following and following.entry.comment_kind == "review-comment":
            below, path = _cut_at_hunk(below, path)
        if entry.comment_kind:
            entry = replace(
                entry, text=_text(below, (entry.actor, following.entry.actor if following else None))
            )
        result.append(entry)
    return result


def read_heading(text: str) -> Entry | None:
    """The item whose whole heading is the one line `text`."""
    shown = _DATE.search(text, max(len(text) - _DATE_WITHIN, 0))
    match = _HEADING.fullmatch(text[: shown.start()].strip()[:_HEADING_LENGTH]) if shown else None
    return _entry(match, _time(shown)) if shown and match and match["phrase"] else None


def _heading_ending_at(lines: list[str], above: list[int], previous: Entry | None) -> Heading | None:
    last = lines[above[-1]]
    if summary := _REVIEW_SUMMARY.fullmatch(last):
        at = previous.at if previous and previous.actor == _actor(summary) else None
        return Heading(Entry(actor=_actor(summary), at=at, comment_kind="review"), above[-1], above[-1] + 1)
    shown = _DATE.search(last, max(len(last) - _DATE_WITHIN, 0))
    if shown is None:
        return None
    text = last[: shown.start()]
    for start in reversed(above):
        text = " ".join((text if start == above[-1] else f"{lines[start]} {text}").split())
        if len(text) > _HEADING_LENGTH:
            break
        match = _HEADING.fullmatch(text)
        if match and _is_heading(match, shown, lines[start]):
            return Heading(_entry(match, _time(shown)), start, above[-1] + 1)
    return None


def _is_heading(match: re.Match[str], shown: re.Match[str], first_line: str) -> bool:
    """Tell a heading from a person's sentence, such as "We closed this yesterday"."""
    has_avatar = (match["avatar"] or "").removesuffix("[bot]") == match["actor"].removesuffix("[bot]")
    if match["phrase"] is None:
        return has_avatar
    if match["unknown"]:
        return has_avatar and first_line.startswith(f"@{match['avatar']} {match['actor']} ")
    if has_avatar or first_line == match["actor"]:
        return True
    if match["avatar"] or match["actor"].lower() in ("i", "we", "you", "he", "she", "they", "someone", "and"):
        return False
    if match["labelling"]:
        return match["phrase"].endswith((" label", " labels"))
    return not shown["relative"] or match["phrase"].startswith(("commented", "opened this"))


def _entry(match: re.Match[str], at: times.Time | None) -> Entry:
    phrase = match["phrase"] or ""
    entry = Entry(actor=_actor(match), at=at, phrase=phrase)
    if phrase in ("commented", "opened", ""):
        return replace(entry, comment_kind="comment" if phrase else "review-comment")
    if match["labelling"] and (one := _LABELLING.fullmatch(phrase)) and is_label_name(one[2] or one[3]):
        label = (one[2] or one[3],)
        return (
            replace(entry, labels_added=label) if one[1] == "added" else replace(entry, labels_removed=label)
        )
    return entry


def is_label_name(text: str) -> bool:
    """Whether `text` is a label's name alone. A description after it would start with a capital."""
    words = text.split()
    return len(words) == 1 or (len(words) <= 3 and text.islower())


def _actor(match: re.Match[str]) -> str:
    return match["actor"].removesuffix("[bot]") + "[bot]" if match["bot"] else match["actor"]


def _time(shown: re.Match[str]) -> times.Time | None:
    """A page shows local times, so only the day is kept. "Mar 3" and "last week" give None."""
    try:
        if shown["exact"]:
            return times.parse(shown["exact"])
        if not shown["year"]:
            return None
        day, month = sorted(shown["day"].split())
        return date(int(shown["year"]), _MONTHS.index(month[:3]) + 1, int(day)).isoformat()
    except ValueError:
        return None


def _cut_at_hunk(lines: list[str], path: str | None) -> tuple[list[str], str | None]:
    """Take off the file name and hunk that introduce the next comment. A reply has none, and keeps `path`."""
    filled = [(index, line.strip()) for index, line in enumerate(lines) if line.strip()]
    for (index, line), (_, below) in zip(filled, [*filled[1:], (0, "")], strict=False):
        named = _PATH.fullmatch(line)
        if named and _BELOW_PATH.match((named["mark"] or below).strip()):
            return lines[:index], named["path"]
    return lines, path


def _text(lines: list[str], logins: tuple[str | None, ...]) -> str:
    def is_decoration(line: str, pattern: re.Pattern[str]) -> bool:
        line = line.strip()
        return bool(pattern.fullmatch(line)) or line in logins or f"{line}[bot]" in logins

    start, end = 0, len(lines)
    while start < end and (is_decoration(lines[start], _ABOVE_TEXT) or _is_byline(lines[start], logins[0])):
        start += 1
    end = next((index for index in range(start, end) if _BELOW_TEXT.fullmatch(lines[index].strip())), end)
    while end > start and is_decoration(lines[end - 1], _TRAILING):
        end -= 1
    return "\n".join(line.rstrip() for line in lines[start:end]).strip()


def _is_byline(line: str, login: str | None) -> bool:
    """Whether `line` repeats who wrote the comment and when."""
    return _DATE.match(line.strip().removeprefix(login or "").lstrip()) is not None
