"""Apache's commit mails, which prove a merge where GitBox only says "closed". The diff is never read.

They name the pusher by Apache account, which is no GitHub login, so the events have no actor.
"""

import re
from itertools import takewhile

from app.events import Committed, Event
from app.sources.mail.message import Message

INTRODUCTION = "This is an automated email from the ASF dual-hosted git repository."
SUBJECT = re.compile(r"git commit: |[\])] (?:branch \S+ (?:updated|created)|[0-9]+/[0-9]+: )")

_OWNER = "apache"
_SHA = r"[0-9a-f]{7,64}\b"
_REPOSITORY = r"https?://[\w.-]{1,100}/repos/asf/(?P<repo>[A-Za-z0-9_.-]{1,100}?)"

_PUSH = re.compile(
    rf"\s+\S+ pushed a (?:commit|change) to branch\s+(?P<branch>\S+)\s+in repository\s+{_REPOSITORY}\.git\b"
)
_DESCRIBED = re.compile(rf"^commit (?P<sha>{_SHA}).*\n(?:[A-Z][A-Za-z]{{1,20}}: .*\n){{1,10}}", re.MULTILINE)
_LISTED = re.compile(rf"^ {{0,8}}(from|add|new) ({_SHA}) +(.*)", re.MULTILINE)
_LISTED_IN_SNIPPET = re.compile(
    rf" (?=(?:from|add|new|omit|discard) {_SHA}|No new revisions|{_SHA} is descr)"
)
_FIRST_LINE = re.compile(r"[\])] (?:branch \S+ updated|[0-9]+/[0-9]+): (.+)")
_DIFF = re.compile(r"^(?:--- *$|diff --git |Summary of changes:)", re.MULTILINE)

_OLD_HEADING = re.compile(r"\s*(?:Repository: \S+\s+)?(?:Updated (?:Branches|Tags):\n(?: *refs/.*\n)*)?")
_OLD_DETAILS = re.compile(
    rf"^Project: {_REPOSITORY}/repo\n(?:.*\n){{1,10}}?"
    rf"Branch: refs/heads/(?P<branch>\S+)\nCommit: (?P<sha>{_SHA})\nParents: ?(?P<parent>{_SHA})?",
    re.MULTILINE,
)


def events(message: Message) -> list[Event]:
    """One event for each commit that the mail puts on a branch; none for any other mail."""
    if message.subject.lower().startswith(("re:", "fw:", "fwd:")):
        return []
    body = message.body.lstrip()
    if not body.startswith(INTRODUCTION):
        return _old_format(message) if "git commit: " in message.subject else []
    push = _PUSH.match(body, len(INTRODUCTION))
    if push is None:
        return []
    text = _DIFF.split(body[push.end() :], maxsplit=1)[0]
    fields = message.fields(f"{_OWNER}/{push['repo']}")
    if described := _DESCRIBED.search(text):
        body = _message(text[described.end() :])
        return [Committed(**fields, sha=described["sha"], body=body, branch=push["branch"])]

    listed = _LISTED.findall(_LISTED_IN_SNIPPET.sub("\n", text) if message.is_snippet else text)
    added = [(sha, line.strip()) for how, sha, line in listed if how != "from"]
    if len(added) == 1 and (first_line := _FIRST_LINE.search(message.subject)):
        added = [(added[0][0], first_line[1])]  # A snippet cuts the line that the subject has whole.
    # Among several commits there may be merges, so the list's order does not give their parents.
    moved_by_one = [how for how, _, _ in listed] in (["from", "add"], ["from", "new"])
    parent = listed[0][1] if moved_by_one and not message.is_snippet else None
    return [
        Committed(**fields, sha=sha, body=line, branch=push["branch"], parent=parent) for sha, line in added
    ]


def _message(text: str) -> str:
    lines = takewhile(lambda line: not line.startswith("-" * 60), text.split("\n"))
    return "\n".join(line.removeprefix("    ") for line in lines).strip()


def _old_format(message: Message) -> list[Event]:
    details = _OLD_DETAILS.search(message.body)
    if details is None:
        return []
    return [
        Committed(
            **message.fields(f"{_OWNER}/{details['repo']}"),
            sha=details["sha"],
            body=_OLD_HEADING.sub("", message.body[: details.start()], count=1).strip(),
            branch=details["branch"],
            parent=details["parent"],
        )
    ]
