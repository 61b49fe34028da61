"""GitBox, which mails GitHub's activity to Apache lists.

From 2016 on a body starts with an action line and a link. The link decides repository, kind and
number: the action line often calls a pull request an issue, and a subject can be anything.
"""

import re
from dataclasses import replace

from app.events import Closed, Commented, CommentRemoved, Event, Merged, Opened
from app.sources.limits import Unreadable
from app.sources.mail import early_relays, frame, subjects
from app.sources.mail.message import LINK, LOGIN, NUMBER, Link, Message, ThreadFields
from app.text import clean, one_line

_ACTIONS = (
    "opened a new (?:issue|pull request),?|(?:closed|merged|reopened) (?:issue|pull request|PR)"
    "|(?:commented|edited a comment|removed a comment) on "
    "(?P<on_diff>(?:a change|a diff|code) in )?(?:issue|pull request|PR)"
).replace(" ", r"\s")
ACTION_LINE = re.compile(rf"(?P<actor>{LOGIN}) (?P<action>{_ACTIONS})\s#(?P<number>{NUMBER}):")

JIRA_BOT = "ASF GitHub Bot"
"""The name under which it writes on Jira."""

_URL = re.compile(rf"\sURL:\s{{0,3}}{LINK}")
_URL_WITHIN = 2_000
_MERGES_MAILED_FROM = "2019-01-14"
_SUBJECT_WITHOUT_REPOSITORY = re.compile(r"\[GitHub\] [^\[\s]")
_EARLY_WORDING = ("This is a PR merged from a forked", "please log on GitHub and use")

_JIRA_WRAPPER = re.compile(
    r"^ASF GitHub Bot (?:commented|logged work) on [A-Z][A-Z0-9_]{0,40}-[0-9]{1,10}: *\n-+\n", re.MULTILINE
)
_JIRA_ENDINGS = ("\nIssue Time Tracking\n", "\n> ", "\nThis message was sent by Atlassian")


def read_body(body: str, *, origin: str) -> list[Event]:
    """The events of a GitBox body that has no headers, or none if it is something else."""
    try:
        return events(Message(body=clean(body), origin=origin))
    except Unreadable:
        return []


def events(message: Message) -> list[Event]:
    """The events of a GitBox mail of any era, or none if it is something else."""
    body = message.body.lstrip()
    action = ACTION_LINE.match(body)
    if action is None:
        return early_relays.events(message)
    if "Diff for: [GitHub]" in message.subject:
        return []
    url = _own_url(body, action)
    if url is None:
        if message.is_snippet:
            return []
        raise Unreadable(f"a GitBox mail about #{action['number']} has no 'URL:' line that links to it")
    link = Link.of(url)
    title = one_line(body[action.end() : url.start()]) or subjects.title(message.subject, link)
    fields = message.thread_fields(link, action["actor"], title)
    match action["action"].split()[0]:
        case "merged":
            return [Merged(**fields)]
        case "closed":
            return [Closed(**fields, merge_unknown=link.kind == "pull" and _hides_merges(message))]
        case verb:
            return _written(message, verb, bool(action["on_diff"]), link, fields, body[url.end() :])


def jira_events(message: Message) -> list[Event]:
    """The events of the GitBox body inside a Jira notification, or none if it holds none."""
    wrapper = _JIRA_WRAPPER.search(message.body, 0, _URL_WITHIN)
    if wrapper is None:
        return []
    body = message.body[wrapper.end() :]
    if "logged work" in wrapper[0]:
        body = body.partition("Work Description: ")[2]
    for ending in _JIRA_ENDINGS:
        body = body.partition(ending)[0]
    # Subject and date are Jira's: the ticket's title, and when this copy got there.
    return events(replace(message, body=body, subject="", at_is_arrival=message.at is not None))


def _own_url(body: str, action: re.Match[str]) -> re.Match[str] | None:
    """The title comes first and is a stranger's text, so a link on a line of its own wins."""
    urls = [
        url for url in _URL.finditer(body, action.end(), _URL_WITHIN) if url["number"] == action["number"]
    ]
    return min(urls, key=lambda url: not url[0].startswith("\n"), default=None)


def _hides_merges(message: Message) -> bool:
    """Whether the mail is from the time when a merge was mailed as a close, fork notice and all."""
    if message.at is not None:
        return message.at < _MERGES_MAILED_FROM or _EARLY_WORDING[0] in message.body
    early_subject = _SUBJECT_WITHOUT_REPOSITORY.match(message.subject) is not None
    return early_subject or any(wording in message.body for wording in _EARLY_WORDING)


def _written(
    message: Message, verb: str, on_diff: bool, link: Link, fields: ThreadFields, text: str
) -> list[Event]:
    """The events of a mail that carries a person's text."""
    if message.is_snippet:
        text, whole = frame.cut_flat_footer(text, len(message.body))
    else:
        text, whole = frame.cut_footer(text)
        # Jira's copies have no footer. They stop at the first "-- ", which may be in mid-line.
        whole = whole or text.endswith("\n") or not text
    if verb in ("opened", "reopened"):
        description = frame.user_text(text)
        return [
            Opened(**fields, body="" if description == "(no comment)" else description, truncated=not whole)
        ]

    kind = link.comment_kind or ("review-comment" if on_diff else "comment")
    if kind != "review-comment":
        remarks = [frame.Remark(None, frame.user_text(text))]
    else:
        remarks = [frame.flat_remark(text)] if message.is_snippet else frame.remarks(text)
    if verb == "removed":
        if link.comment_id is None:
            return []
        return [CommentRemoved(**fields, comment_id=link.comment_id, comment_kind=kind, body=remarks[0].text)]

    edited_at = None
    if verb == "edited":
        edited_at = None if message.at_is_arrival else message.at
        fields["at"], fields["at_is_arrival"] = None, False
    return [
        Commented(
            **fields,
            body=remark.text,
            comment_id=link.comment_id if index == 0 else None,
            comment_kind=kind,
            edited=verb == "edited",
            edited_at=edited_at,
            truncated=(not whole and index == len(remarks) - 1) or (on_diff and not remark.text),
            path=remark.path,
        )
        for index, remark in enumerate(remarks)
        if index == 0 or remark.text
    ]
