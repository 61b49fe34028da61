"""Where a digest's links lead. Each is built from names and numbers, and never taken from anyone's text."""

from dataclasses import dataclass
from urllib.parse import quote

from app.digest.content import Pointer
from app.events import Ref
from app.names import web_url
from app.store.repositories import Repository, RepositoryIndex


@dataclass(frozen=True)
class Links:
    """Issues link to GitHub, which every reader of a list can open; the rest to the dashboard, if any."""

    repository: Repository
    base_url: str | None
    repo_index: RepositoryIndex

    def may_name(self, ref: Ref | None) -> bool:
        """A mail can reach anyone, so of other repositories it names only those known to be public."""
        there = self.repo_index.repository_of(ref, self.repository) if ref else self.repository
        return there is not None and (there.id == self.repository.id or there.private is False)

    def page(self, path: str = "") -> str | None:
        if not self.base_url:
            return None
        return f"{self.base_url.rstrip('/')}/repos/{quote(self.repository.name)}{path}"

    def test(self, name: str) -> str | None:
        return self.page(f"/test?name={quote(name, safe='')}")

    def issue(self, tracker: str, number: int, title: str) -> Pointer:
        if tracker:
            key = f"{tracker}-{number}"
            return Pointer(key, number, self.page(f"/threads/{quote(key)}"), title)
        url = web_url(self.repository.host, self.repository.name, number)
        return Pointer(f"#{number}", number, url, title)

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
