"""The mail in which Jenkins, or GitBox for GitHub Actions, tells that a build failed or works again."""

import re
from collections.abc import Mapping

from app.events import MAIL, BuildPosted, BuildResult
from app.evidence import branches
from app.redaction import redact, redact_url
from app.sources.mail import posts
from app.sources.mail.message import REPO_NAME, Message
from app.sources.outcomes import Outcome, Skipped
from app.text import shorten

NEEDS_REPO = "Jenkins's mail, for lack of --repo OWNER/NAME"

_TAG = r"(?:\[[^\]]{1,40}\] )?"
_SUBJECTS = (
    rf"{_TAG}Build (?P<word>failed|succeeded) in (?:Jenkins|Hudson): (?P<job>.+)",
    rf"{_TAG}(?:Jenkins|Hudson) build (?:is|is still|became|is back to) "
    r"(?P<word>unstable|normal|stable) ?: (?P<job>.+)",
    # That of the Email Extension plugin.
    rf"{_TAG}(?P<job>.+? - Build # ?\d+) - (?:Still )?(?P<word>Failure|Failing|Unstable|Fixed|Successful)!?",
)
_RESULTS: dict[str, BuildResult] = {
    **dict.fromkeys(("failed", "failure", "failing"), "failed"),
    "unstable": "unstable",
    **dict.fromkeys(("succeeded", "success", "successful", "normal", "stable", "fixed"), "passed"),
}
_REPLY = re.compile(rf"(?i){_TAG}(?:re|fwd?|aw):")
_SENDER = re.compile(r"(?i)jenkins|hudson")
_SEE = re.compile(r"\s*See <?https?://")
_NUMBER = re.compile(r"(?: - Build)? # ?\d+$")
_ADDRESS = re.compile(
    r"(https?://[\w.:-]{1,200}(?:/[\w.~%-]++)*?(?:/job/[^\s/<>]++)++/)((?:[^\s/<>]++/)?\d++/)?", re.A
)
_REVISION = re.compile(r"^Checking out Revision ([0-9a-f]{40})\b", re.M)

_ACTIONS = re.compile(
    r'\s*The GitHub Actions job "(?P<job>.{1,300})" on \S+ has (?P<word>failed|succeeded)\.'
)
_HEAD = re.compile(r"^Head commit for run:\n([0-9a-f]{7,64}) ", re.M)
_REPORT = re.compile(rf"^Report URL: (https://github\.com/({REPO_NAME})/actions/runs/[0-9]{{1,20}})", re.M)
_BRANCH = re.compile(r"\[GH\] \([^/\s]+/(\S{1,200})\): ")


def is_of_jenkins(subject: str, headers: Mapping[str, str]) -> bool:
    return _told(subject, headers) is not None


def _told(subject: str, headers: Mapping[str, str]) -> tuple[str, BuildResult] | None:
    """The job and the result. A subject can be set to anything, and the headers cannot."""
    if _REPLY.match(subject):
        return None
    found = next(filter(None, (re.fullmatch(form, subject[:500]) for form in _SUBJECTS)), None)
    job, named = _NUMBER.sub("", found["job"]) if found else "", headers.get("x-jenkins-job")
    # The header lacks a job's folders, and the subject may end in a name that was given to the build.
    job = named if named and not job.endswith(f"» {named}") else job
    result = _RESULTS.get((headers.get("x-jenkins-result") or (found["word"] if found else "")).lower())
    return (job, result) if job and result else None


def of_jenkins(message: Message) -> list[Outcome]:
    if (told := _told(message.subject, message.headers)) is None or message.is_snippet:
        return []
    if not (
        "x-jenkins-job" in message.headers or _SENDER.search(message.sender or "") or _SEE.match(message.body)
    ):
        # A person may write such a subject too.
        return []
    if message.repo is None:
        return [Skipped(message.origin, NEEDS_REPO)]
    (job, result), address = told, _ADDRESS.search(message.body[:2000])
    last = job.rpartition("» ")[2]
    revisions = set(_REVISION.findall(message.body))
    return [
        BuildPosted(
            **message.fields(message.repo),
            tracker=MAIL,
            number=posts.number_for(
                message.subject, message.at if not message.at_is_arrival else message.message_id
            ),
            actor="jenkins[bot]",
            title=message.subject,
            body="" if result == "passed" else redact(_ends(message.body)),
            list_id=posts.list_id(message.headers.get("list-id")),
            job=shorten(job, 200),
            result=result,
            url=redact_url(address[0]) if address and address[2] else None,
            commit=revisions.pop() if len(revisions) == 1 else None,
            branch=last if last != job and branches.is_release(last) else None,
        )
    ]


def _ends(body: str) -> str:
    """A list of failed tests stands at the start of a mail, and what broke a build at the end of its log."""
    if len(body) <= posts.MAX_TEXT:
        return body.strip()
    half = posts.MAX_TEXT // 2
    return body[:half].rpartition("\n")[0] + "\n" + body[-half:].partition("\n")[2]


def of_actions(message: Message) -> list[Outcome]:
    """It has no log. The commit's message stands above the run's address, and may hold another."""
    told, reports = _ACTIONS.match(message.body), _REPORT.findall(message.body)
    if told is None or not reports:
        return []
    (url, repo), head, branch = reports[-1], _HEAD.search(message.body), _BRANCH.match(message.subject)
    return [
        BuildPosted(
            **message.fields(repo),
            tracker=MAIL,
            number=posts.number_for(url, told["word"]),
            actor="github-actions[bot]",
            title=message.subject,
            list_id=posts.list_id(message.headers.get("list-id")),
            job=told["job"],
            result=_RESULTS[told["word"]],
            url=url,
            commit=head[1] if head else None,
            branch=branch[1] if branch else None,
        )
    ]
