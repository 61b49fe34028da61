"""Where a digest's links lead. Each is built from names and numbers, and never taken from anyone's text."""

import hashlib
import re
from dataclasses import dataclass, replace
from urllib.parse import quote

from app.digest.content import Pointer
from app.events import Ref
from app.flakes.rules.records import Thread
from app.flakes.rules.runs import UNKNOWN_COMMIT
from app.lifecycle.history import State
from app.names import ticket_url, web_url
from app.store.repositories import Repository, RepositoryIndex

_SHA = re.compile("[0-9a-f]{7,64}")


def anchor(test: str) -> str:
    return "t" + hashlib.sha256(test.encode(errors="replace")).hexdigest()[:8]


@dataclass(frozen=True)
class Links:
    """Threads and commits link to their tracker, and tests to the page of the whole week."""

    repository: Repository
    week_url: str | None
    repo_index: RepositoryIndex

    def may_name(self, ref: Ref | None) -> bool:
        """A mail can reach anyone, so of other repositories it names only those known to be public."""
        there = self.repo_index.repository_of(ref, self.repository) if ref else self.repository
        return there is not None and (there.id == self.repository.id or there.private is False)

    def place_of(self, name: str) -> str | None:
        """Where the page of the whole week has a test."""
        return self.week_url and f"{self.week_url}#{anchor(name)}"

    def issue(self, tracker: str, number: int, title: str, state: State | None = None) -> Pointer:
        if key := Ref(number, tracker=tracker).key:
            return Pointer(key, number, ticket_url(self.repository.jira_site, key), title, state)
        url = web_url(self.repository.host, self.repository.name, number)
        return Pointer(f"#{number}", number, url, title, state)

    def thread(self, thread: Thread, state: State | None = None) -> Pointer:
        if thread.kind == "mail":
            return Pointer("a build's mail", url=thread.archive_url, title=thread.title)
        return self.issue(thread.tracker, thread.number, thread.title, state)

    def comment(self, thread: Pointer, place: str) -> Pointer:
        """`thread`, linked to one of its comments, such as `comment-12`."""
        kind, _, number = place.rpartition("-")
        if not (thread.url and kind == "comment" and number.isdigit()):
            return thread
        if not thread.name.startswith("#"):
            return replace(thread, url=ticket_url(self.repository.jira_site, thread.name, int(number)))
        return replace(thread, url=f"{thread.url}#issuecomment-{number}")

    def commit(self, sha: str) -> Pointer | None:
        """CI may give anything for a commit, or nothing."""
        if _SHA.fullmatch(sha):
            return self.change(Ref(commit=sha))
        return None if sha.startswith(UNKNOWN_COMMIT) else Pointer(sha)

    def change(self, ref: Ref | None) -> Pointer | None:
        """A pull request, or else a commit."""
        if ref is None or not self.may_name(ref):
            return None
        host, repo = self.repository.host, ref.repo or self.repository.name
        other = "" if repo == self.repository.name else repo
        if ref.number is not None:
            return Pointer(f"{other}#{ref.number}", ref.number, web_url(host, repo, ref.number, is_pull=True))
        if not ref.commit:
            return None
        url = f"https://{host}/{repo}/commit/{quote(ref.commit)}"
        return Pointer(f"{other and other + '@'}{ref.commit[:7]}", url=url)
