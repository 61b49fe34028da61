"""The rest of the example's list: a Jira ticket from report to fix, Jenkins's mail, and a person's."""

from datetime import datetime, timedelta
from email.utils import format_datetime

from app.demo.script import ADA, BEN, CHEN, MAINTAINER, merged, pull

KEY = "QUEUE-57"
_TITLE = "Flaky test: test_mirror_resumes_after_restart"
_PAGE = f"https://jira.example.org/browse/{KEY}"
_FAILURE = (
    "FAILED tests/test_mirror.py::test_mirror_resumes_after_restart - "
    "AssertionError: offset 40 was mirrored twice"
)
_REPORT = (
    "It fails *intermittently* on Jenkins, and passes on rerun.\n\n"
    f"{{noformat}}\n{_FAILURE}\n{{noformat}}\n\n"
    "* It needs a restart between two commits of {{MirrorTask}}.\n* One broker is enough."
)
_FIELDS = (
    f"             Summary: {_TITLE}\n                 Key: {KEY}\n                 URL: {_PAGE}\n"
    f"          Issue Type: Test\n          Components: mirror\n            Reporter: {ADA}\n"
)
_BROKEN_BUILD = (
    "native/codec.c:12:10: fatal error: zstd.h: No such file or directory\nmake: *** [codec.o] Error 1"
)

FIX = pull(
    "mirror_fix",
    31,
    CHEN,
    f"{KEY}: Commit the mirror's offset before acknowledging",
    "A restart between the two made it send a batch again.",
    merged(29),
)


def mbox(now: datetime) -> bytes:
    mails = (
        _of_jira(38, ADA, "Created", f"{ADA} created {KEY}:", f"{_FIELDS}\n\n{_REPORT}"),
        _of_jenkins(36, "Build failed in Jenkins", "queue-nightly", 211, _FAILURE),
        _of_jenkins(35, "Jenkins build is back to normal ", "queue-nightly", 212, ""),
        (
            34,
            BEN,
            "[DISCUSS] Hold the release for the mirror?",
            "test_mirror_resumes_after_restart worries me.",
        ),
        _of_jira(
            33, BEN, "Commented", f"{BEN} commented on {KEY}:", "{quote}passes on rerun{quote}\nNot always."
        ),
        _of_jira(28.9, MAINTAINER, "Resolved", f"{MAINTAINER} resolved {KEY}.", "    Resolution: Fixed"),
        _of_jenkins(2, "Build failed in Jenkins", "queue-native", 87, _BROKEN_BUILD),
        _of_jenkins(1, "Build failed in Jenkins", "queue-native", 88, _BROKEN_BUILD),
    )
    return "".join(
        f"From dev@example.org {at:%a %b %d %H:%M:%S %Y}\n"
        f'From: "{sender}" <dev@example.org>\nSubject: {subject}\nDate: {format_datetime(at)}\n'
        f"Message-ID: <example-other-{number}@example.org>\nList-Id: <dev.example.org>\n\n{body}\n\n"
        for number, (days_ago, sender, subject, body) in enumerate(mails)
        for at in [now - timedelta(days=days_ago)]
    ).encode()


def _of_jira(days_ago: float, actor: str, verb: str, heading: str, text: str) -> tuple[float, str, str, str]:
    body = f"{heading}\n{'-' * len(heading)}\n\n{text}\n\n--\nThis message was sent by Atlassian Jira"
    return days_ago, f"{actor} (Jira)", f"[jira] [{verb}] ({KEY}) {_TITLE}", body


def _of_jenkins(days_ago: float, words: str, job: str, build: int, log: str) -> tuple[float, str, str, str]:
    body = f"See <https://ci.example.org/job/{job}/{build}/>\n\n{log}"
    return days_ago, "Jenkins", f"{words}: {job} #{build}", body
