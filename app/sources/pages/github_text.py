"""A GitHub issue or pull request page saved as text: its header and sidebar around the timeline."""

import re
from dataclasses import replace
from typing import Literal

from app.events import Ref
from app.sources import closings
from app.sources.limits import Unreadable
from app.sources.mail.message import LOGIN, NUMBER, REPO_NAME
from app.sources.pages import github_timeline
from app.sources.pages.github_page import Page
from app.sources.pages.saved import page_id
from app.text import one_line

TAB_TITLE = re.compile(
    rf"(?P<title>.{{1,1000}}) · (?P<kind>Issue|Pull Request) #(?P<number>{NUMBER}) · (?P<repo>{REPO_NAME})"
)

_BADGE = re.compile(
    r"^[ \t]{0,40}(?P<state>Open|Draft|Merged|Closed)(?: as (?P<reason>completed|not planned|duplicate))?"
    rf"(?: of)?(?=[ \t]{{0,40}}$| ?#[0-9]| {LOGIN} (?:opened this|wants to merge|merged [0-9]))",
    re.MULTILINE,
)
_STATES: dict[str, Literal["open", "closed", "merged"]] = {"Closed": "closed", "Merged": "merged"}
_OF_A_PULL = re.compile(r"(?:wants to merge|merged) [0-9]{1,6} commits? into|opened this pull request")
_OF_AN_ISSUE = re.compile(r"opened this issue|Issue body actions|\bopened\s{1,9}(?:on |last |yester|[0-9])")
_HEADLINE = re.compile(rf"(?:#{{1,2}} )?(?P<title>.*?) ?#(?P<number>{NUMBER})")
_REPO_HEADER = re.compile(
    r"^([\w-]{1,100})\s{0,9}/\s{0,9}([\w.-]{1,100})\s{1,9}(?:Public|Private|Internal)\b", re.M | re.A
)
_OWN_LINK = re.compile(rf"https://github\.com/({REPO_NAME})/(?:issues|pull)/({NUMBER})")
_LINKED = re.compile(
    rf"(?:^|Fixed by )({REPO_NAME})?#({NUMBER})(?=$|,| or )|(?:, | or )({REPO_NAME})?#({NUMBER})$"
)

_END_OF_TIMELINE = re.compile(
    r"Sign up for free(?: to (?:join|subscribe to) this conversation.*)?|Add a comment|Merge state|Merge info"
    r"|Pull request successfully merged and closed|Add this suggestion to a batch .*"
)
_SIDEBAR_STARTS = ("Metadata", "Reviewers", "Assignees")
_AFTER_LABELS = re.compile(
    r"Type|Fields|Projects?|Milestone|Development|Description|Comments|[0-9]+ participants?"
)
_NO_LABELS = re.compile(r"None yet|(?:No labels)+")
_LABEL_LINES = 60


def recognises(head: str) -> bool:
    """Whether a text that starts with `head` is the page of an issue or pull request."""
    framed = _BADGE.search(head) or " · Issue #" in head or " · Pull Request #" in head
    return bool(framed and (_OF_AN_ISSUE.search(head) or _OF_A_PULL.search(head)))


def parse(text: str) -> Page:
    """What the page shows. Raises `Unreadable` if its title and number cannot be found."""
    if badge := _BADGE.search(text):
        text = f"{text[: badge.end()]}\n{text[badge.end() :]}"  # The badge may share a line with the byline.
    lines = text.split("\n")
    stripped = [line.strip() for line in lines]
    headings = github_timeline.headings(stripped)
    opening = next((heading for heading in headings if heading.entry.comment_kind), None)
    sidebar = _sidebar_start(stripped, headings[-1].end if headings else 0)
    header = [line for line in stripped[: opening.start if opening else sidebar] if line]

    page = _from_header(header, page_id(text))
    entries = github_timeline.entries(lines, headings, sidebar)
    if opening:
        page.description, *page.timeline = entries[headings.index(opening) :]
    if page.kind == "issue":
        page.timeline = [
            replace(entry, comment_kind="comment", path=None) if entry.comment_kind else entry
            for entry in page.timeline
        ]
    shown = _labels_shown(stripped[sidebar:]) or _labels_shown(header)
    if shown and _NO_LABELS.fullmatch(shown[0]):
        page.labels = ()
    elif shown and _are_apart(
        shown, is_current_layout="Metadata" in stripped[sidebar:] or "Description" in header
    ):
        page.labels = tuple(dict.fromkeys(shown))
    elif shown:
        page.label_run = one_line(" ".join(shown))
    return page


def read_badge(page: Page, text: str) -> None:
    """Set the state of `page` from the first badge in `text`."""
    if badge := _BADGE.search(text):
        page.state = _STATES.get(badge["state"], "open")
        page.reason = closings.reason(badge["reason"])


def linked_pull(lines: list[str], own_number: int) -> Ref | None:
    """The reference that stands alone or after "Fixed by" in a header's `lines`, if there is only one."""
    refs = set()
    for line in lines:
        if re.fullmatch(r"\+ ?[0-9]+", line):
            return None  # More than the header has room for.
        if line.startswith("#") or "Fixed by " in line or " " not in line:
            for match in _LINKED.finditer(line):
                refs.add(Ref(number=int(match[2] or match[4]), repo=match[1] or match[3]))
    refs.discard(Ref(number=own_number))
    return refs.pop() if len(refs) == 1 else None


def _from_header(header: list[str], identity: str) -> Page:
    text = "\n".join(header)
    tab = next(filter(None, (TAB_TITLE.match(line) for line in header if " · " in line)), None)
    is_pull = tab["kind"] != "Issue" if tab else _OF_A_PULL.search(text) is not None
    title, number = _headline(header, tab)
    page = Page(identity=identity, repo=None, number=number, kind="pull" if is_pull else "issue", title=title)
    if tab:
        page.repo = tab["repo"]
    elif named := _REPO_HEADER.search(text):
        page.repo = f"{named[1]}/{named[2]}"
    else:
        page.repo = next((link[1] for link in _OWN_LINK.finditer(text) if int(link[2]) == number), None)
    read_badge(page, text)
    if not is_pull:
        page.beside_badge = linked_pull(header, number)
    return page


def _headline(header: list[str], tab: re.Match[str] | None) -> tuple[str, int]:
    for above, line in zip(["", *header], header, strict=False):
        match = _HEADLINE.fullmatch(line) if len(line) < 1_000 else None
        if match and (tab is None or match["number"] == tab["number"]) and (match["title"] or above):
            return one_line(match["title"] or above), int(match["number"])
    if tab is None:
        raise Unreadable("this GitHub page does not show its title and number; save the whole page")
    # A pull request's tab adds " by AUTHOR".
    title = tab["title"] if tab["kind"] == "Issue" else tab["title"].rsplit(" by ", 1)[0]
    return one_line(title), int(tab["number"])


def _sidebar_start(lines: list[str], start: int) -> int:
    """Where the last comment ends. It may itself have a heading like "Assignees", so the last one counts."""
    tail = lines[start:]
    ends = [index for index, line in enumerate(tail) if _END_OF_TIMELINE.fullmatch(line)][-1:]
    for heading in _SIDEBAR_STARTS:
        ends += [index for index, line in enumerate(tail) if line == heading][-1:]
    end = min(ends, default=len(tail))
    while end and (tail[end - 1] in ("", "Metadata") or _END_OF_TIMELINE.fullmatch(tail[end - 1])):
        end -= 1
    return start + end


def _labels_shown(lines: list[str]) -> list[str]:
    if "Labels" not in lines:
        return []
    shown: list[str] = []
    for line in filter(None, lines[lines.index("Labels") + 1 :]):
        if _AFTER_LABELS.fullmatch(line) or line.startswith(("@", "TypeNo ")) or len(shown) == _LABEL_LINES:
            break
        if line != "Edit Labels":
            shown.append(line)
    return shown


def _are_apart(shown: list[str], *, is_current_layout: bool) -> bool:
    """Whether each line is one label. The current layout joins labels with nothing between them."""
    if len(shown) == 1:
        return " " not in shown[0] and not is_current_layout
    return all(map(github_timeline.is_label_name, shown))
