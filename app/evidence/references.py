"""Find pointers to threads and commits: `#12`, `owner/repo#12`, `PR 12`, URLs and commit hashes."""

import re
from dataclasses import dataclass

from app.events import GITHUB_HOST, Ref, ThreadKind

_REPO = r"[A-Za-z0-9][\w-]{0,38}/[\w.-]{1,100}"
_NUMBER = r"[1-9][0-9]{0,8}"
_REFERENCE = re.compile(
    rf"""
    (?:(?=[h\#])|(?<!\w)(?=\w))  # Any other place is quickly passed over.
    (?: (?P<url>https?://[^\s<>()\[\]"'`|]{{1,2000}})
    | (?<![\w/&\#.-])(?:(?P<repo>{_REPO})|(?P<word>PR|issue))?\#(?P<number>{_NUMBER})(?![\w]|\.\d)
    | (?<![\w/-])(?P<spelled>GH-|PR[ -]?|pull[ ]request[ ]|issue[ ])
      (?P<spelled_number>{_NUMBER})(?![\w%-]|\.\d)
    | (?<![\w/.\#@=-])(?:(?P<commit_repo>{_REPO})@)?(?P<commit>(?-i:[0-9a-f]{{7,40}}))(?![\w/-]|\.\w) )
    """,
    re.X | re.I | re.A,
)
_GITHUB_URL = re.compile(
    rf"""https?://(?:www\.)?(?P<host>[^/]+)/(?P<repo>{_REPO})/
    (?: (?:pull/\d+/)?commits?/(?P<commit>[0-9a-f]{{7,40}})
      | (?P<kind>issues|pull)/(?P<number>{_NUMBER}) )\b""",
    re.X | re.A,
)
_GITBOX_URL = re.compile(
    r"https?://[\w.-]+\.apache\.org/repos/asf(?:\?p=|/)(?P<name>[\w.-]+?)(?:\.git)?"
    r"(?:;a=commit(?:diff)?;h=|/commit/)(?P<commit>[0-9a-f]{7,40})"
)
# "build #12" and a stack frame's "#3 0x7f.. in" count other things than threads.
_COUNTS_SOMETHING_ELSE = re.compile(
    r"\b(?:build|run|job|attempt|step|line|frame|thread|comment|item|option|point|example|rfc|try"
    r"|core|node|worker|task|stage|iteration|epoch|batch|rule|question) $",
    re.I,
)
_DIGIT = re.compile("[0-9]")
_STACK_FRAME = re.compile(r" +0x[0-9a-f]")
_NAMED_A_PULL = re.compile(r"\b(?:PR|pull request)[ :]{0,2}$", re.I)


@dataclass(frozen=True, slots=True)
class Reference:
    """A pointer, and where it stands in the text."""

    ref: Ref
    start: int
    end: int
    kind: ThreadKind | None = None
    """What the writer called it. GitHub redirects between `/issues/N` and `/pull/N`, so it is a hint."""


def may_hold(text: str) -> bool:
    """Whether `text` could hold a reference. Each has a digit, and most sentences have none."""
    return _DIGIT.search(text) is not None


def find(text: str, host: str = GITHUB_HOST) -> list[Reference]:
    """The references in `text`, in order. URLs count only if they are on `host`."""
    found = []
    for match in _REFERENCE.finditer(text) if may_hold(text) else ():
        reference = _from_url(match, host) if match["url"] else _from_shorthand(match, text)
        if reference:
            found.append(reference)
    return found


def _from_url(match: re.Match[str], host: str) -> Reference | None:
    url = match["url"].rstrip(".,;:!?*_")
    span = match.start(), match.start() + len(url)
    if parts := _GITBOX_URL.match(url):
        return Reference(Ref(commit=parts["commit"], repo=f"apache/{parts['name']}"), *span)
    parts = _GITHUB_URL.match(url)
    if not parts or parts["host"].lower() != host:
        return None
    if parts["commit"]:
        return Reference(Ref(commit=parts["commit"], repo=parts["repo"]), *span)
    kind: ThreadKind = "pull" if parts["kind"] == "pull" else "issue"
    return Reference(Ref(number=int(parts["number"]), repo=parts["repo"]), *span, kind)


def _from_shorthand(match: re.Match[str], text: str) -> Reference | None:
    if commit := match["commit"]:
        if commit.isdigit() or commit.isalpha():
            return None
        return Reference(Ref(commit=commit, repo=match["commit_repo"]), *match.span())
    before = text[max(0, match.start() - 16) : match.start()]
    word = (match["spelled"] or match["word"] or "").lower()
    bare = not word and not match["repo"]
    if bare and (_COUNTS_SOMETHING_ELSE.search(before) or _STACK_FRAME.match(text, match.end())):
        return None
    is_pull = word.startswith("p") or _NAMED_A_PULL.search(before)
    number = int(match["number"] or match["spelled_number"])
    return Reference(Ref(number=number, repo=match["repo"]), *match.span(), "pull" if is_pull else None)
