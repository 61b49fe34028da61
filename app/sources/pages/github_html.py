"""A GitHub page saved as HTML, which has what text lacks: exact times, comment ids and separate labels."""

import re
from collections.abc import Iterator
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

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
    if page is None:
        return (_classic if root.css_first(".js-comment-body") else _current)(root, tab, page_id(shown))
    # The data is what the page first loaded. Comments that were unfolded or written since are only shown.
    known = {entry.comment_id for entry in page.timeline}
    if later := [entry for _, entry in _current_comments(root) if entry.comment_id not in known | {None}]:
        page.timeline += later
        if all(entry.at for entry in page.timeline):
            page.timeline.sort(key=lambda entry: entry.at or "")
    return page


def _current(root: LexborNode, tab: re.Match[str], identity: str) -> Page:
    """The layout that the browser renders. Comments are read from their markup, and the rest as text.

    In the text a stand-in keeps each comment's place, so that its words cannot pass for an item.
    """
    comments: dict[str, Entry] = {}
    for box, entry in list(_current_comments(root)):
        mark = f"{identity}-{len(comments)}"
        comments[mark] = entry
        stand_in = LexborHTMLParser(f"<div><p>someone-else commented on Jan 1, 2000</p><p>{mark}</p></div>")
        box.replace_with(stand_in.css_first("div") or "")
    body = root.css_first('[data-testid="issue-body"] .markdown-body')
    description = html_text.render(body, markdown=True).strip() if body else None
    if body:
        body.decompose()
    page = github_text.parse(f"{tab[0]}\n{html_text.render(root)}")
    if page.description and page.description.text.partition("\n")[0] in comments:
        page.timeline.insert(0, page.description)
        page.description = None
    elif page.description and description is not None:
        page.description = replace(page.description, text=description)
    page.timeline = [comments.pop(entry.text.partition("\n")[0], entry) for entry in page.timeline]
    page.timeline += comments.values()
    page.identity = identity
    return page


def _current_comments(root: LexborNode) -> Iterator[tuple[LexborNode, Entry]]:
    """Each comment's box and what it says. The id is on its header, and in the link of its time."""
    for box in root.css('[data-testid^="comment-viewer-outer-box"]'):
        header = box.css_first('[data-testid="comment-header"]')
        if header is None:
            continue
        links = (link.attributes.get("href") or "" for link in header.css("a[href]"))
        anchors = (header.id or "", *(link.partition("#")[2] for link in links))
        anchor = next(filter(None, map(_COMMENT_ANCHOR.fullmatch, anchors)), None)
        author = header.css_first('[data-testid="avatar-link"]')
        yield box, _entry(header, author, box.css_first(".markdown-body"), anchor)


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
    return anchor[1], _entry(box, box.css_first(".author"), body, anchor)


def _entry(
    header: LexborNode, author: LexborNode | None, body: LexborNode | None, anchor: re.Match[str] | None
) -> Entry:
    time = header.css_first("[datetime]")
    login = _text_of(author) or None
    if login and author and "/apps/" in (author.attributes.get("href") or ""):
        login = login.removesuffix("[bot]") + "[bot]"
    return Entry(
        actor=login,
        at=shown_time(time.attributes.get("datetime") if time else None),
        text=html_text.render(body, markdown=True).strip() if body else "",
        comment_kind=COMMENT_KINDS.get(anchor[1], "comment") if anchor else "comment",
        comment_id=int(anchor[2]) if anchor else None,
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
