"""A GitHub page saved as HTML, which has what text lacks: exact times, comment ids and separate labels."""

import re
from collections.abc import Iterator
from dataclasses import replace

from selectolax.lexbor import LexborNode

from app.sources.mail.message import COMMENT_KINDS, NUMBER
from app.sources.pages import github_embedded, github_text, github_timeline, html_text
from app.sources.pages.github_page import RETITLED, VERDICTS, Entry, Page
from app.sources.pages.saved import page_id, shown_time
from app.text import one_line

_COMMENT_ANCHOR = re.compile(rf"(issue-|issuecomment-|discussion_r|r|pullrequestreview-)({NUMBER})")
_ITEMS = ".js-comment-body, .TimelineItem-body, .discussion-item-header"
_LABELS = ".IssueLabel, .label"


def parse(root: LexborNode) -> Page | None:
    """What the page shows, or None if it is not the page of an issue or pull request."""
    tab = github_text.TAB_TITLE.match(_text_of(root.css_first("title")))
    if tab is None:
        return None
    shown = html_text.render(root)
    page = github_embedded.parse(root, tab["repo"], int(tab["number"]), page_id(shown))
    if page is None and root.css_first(".js-comment-body"):
        page = _classic(root, tab, page_id(shown))
    return page or github_text.parse(f"{tab[0]}\n{shown}")


def _classic(root: LexborNode, tab: re.Match[str], identity: str) -> Page:
    """The layout that GitHub renders on its servers."""
    page = Page(
        identity=identity,
        repo=tab["repo"],
        number=int(tab["number"]),
        kind="issue" if tab["kind"] == "Issue" else "pull",
        title=_text_of(root.css_first(".js-issue-title, h1 .markdown-title")) or tab["title"],
    )
    badge = root.css_first('.State, .state, [data-testid="header-state"], [class*="StateLabel"]')
    github_text.read_badge(page, _text_of(badge))
    if page.kind == "issue":
        page.beside_badge = github_text.linked_pull(
            [_text_of(root.css_first(".gh-header-meta"))], page.number
        )
    if sidebar := root.css_first(".js-issue-labels, .sidebar-labels .labels"):
        page.labels = tuple(dict.fromkeys(_label_names(sidebar)))
    for node in dict.fromkeys(root.css(_ITEMS)):
        if "js-comment-body" not in (node.attributes.get("class") or ""):
            page.timeline += filter(None, [_activity(node)])
        elif found := _comment(node):
            anchor, entry = found
            if anchor == "issue-":
                page.description = entry
            else:
                page.timeline.append(entry)
    return page


def _comment(body: LexborNode) -> tuple[str, Entry] | None:
    """A comment, and its kind of anchor. The preview in the reply box has none, and is no comment."""
    if (found := _anchored_ancestor(body)) is None:
        return None
    box, anchor = found
    author, time = box.css_first(".author"), box.css_first("[datetime]")
    login = _text_of(author) or None
    if login and author and "/apps/" in (author.attributes.get("href") or ""):
        login = login.removesuffix("[bot]") + "[bot]"
    return anchor[1], Entry(
        actor=login,
        at=shown_time(time.attributes.get("datetime") if time else None),
        text=html_text.render(body, markdown=True).strip(),
        comment_kind=COMMENT_KINDS.get(anchor[1], "comment"),
        comment_id=int(anchor[2]),
    )


def _anchored_ancestor(node: LexborNode) -> tuple[LexborNode, re.Match[str]] | None:
    ancestor = node.parent
    while ancestor is not None:
        if anchor := _COMMENT_ANCHOR.fullmatch(ancestor.id or ""):
            return ancestor, anchor
        ancestor = ancestor.parent
    return None


def _activity(item: LexborNode) -> Entry | None:
    """An item that is not a comment. Its words are read as on a text page, up to its time."""
    text = _text_of(item)
    time = item.css_first("[datetime]")
    moment = time.attributes.get("datetime") if time else None
    entry = github_timeline.read_heading("".join(text.partition(moment)[:2])) if moment else None
    if entry is None or entry.comment_kind:
        return None
    old, new = item.css_first("del, .renamed-was"), item.css_first("ins, .renamed-is")
    if entry.phrase.startswith(RETITLED) and old and new:
        return replace(entry, phrase=f"{RETITLED}[-]{_text_of(old)}[/-] [+]{_text_of(new)}[/+]")
    if entry.phrase in VERDICTS:
        found = _anchored_ancestor(item)
        return replace(entry, comment_id=int(found[1][2]) if found else None)
    if entry.phrase.startswith(("added ", "removed ")):
        added, _, removed = f"and {entry.phrase}".partition("and removed ")
        names = list(dict.fromkeys(_label_names(item)))
        # Labels come in the order of the sentence, so the removed ones are the last.
        kept = sum(1 for name in names if name in added and (name not in removed or name == names[0]))
        return replace(entry, labels_added=tuple(names[:kept]), labels_removed=tuple(names[kept:]))
    return entry


def _label_names(node: LexborNode) -> Iterator[str]:
    names = (label.attributes.get("data-name") or label.text() for label in node.css(_LABELS))
    return filter(None, map(one_line, names))


def _text_of(node: LexborNode | None) -> str:
    return one_line(html_text.render(node)) if node else ""
