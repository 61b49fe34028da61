"""Since when each kind of write has been switched on, by the history of the configuration file.

A server sees the file change. A pass sees it later, or with a store that has forgotten, and must neither
label the backlog nor pass over what was opened meanwhile.
"""

from collections.abc import Sequence
from typing import Any, get_args

from app import times
from app.auth.credentials import Access
from app.bot import configuration
from app.config import RepoConfig, Switch, config_changes, config_file
from app.config.config_file import BadConfig
from app.context import Context
from app.github import errors
from app.run.memory import Memory
from app.store import configs
from app.store.repositories import Repository
from app.times import Time

_VERSIONS = 10


def date(
    context: Context, repository: Repository, access: Access, memory: Memory, floor: Time, woken_at: Time
) -> None:
    """Correct the store's times, now that the file has been read. Raises `GitHubError`.

    Nothing was live before `floor`. What the history does not explain is live from `woken_at`.
    """
    with context.store.read() as connection:
        since = configs.live_since(connection, repository.id)
        is_from_file = configs.origin(connection, repository.id).source == "file"
    if since and is_from_file:
        commits = _commits(access)
        latest = commits[0]["sha"] if commits else ""
        is_known = latest == memory.file_commit and since.keys() == memory.live_since.keys()
        arrivals = {} if is_known else _arrivals(access, repository, commits, set(since))
        # A switch that was off at the last look went on after it, whatever a commit's date says.
        new = {each: max(floor, memory.config_read_at, arrivals.get(each, woken_at)) for each in since}
        known = new | memory.live_since
        since = {each: max(known[each], arrivals.get(each, "")) for each in since}
        memory.file_commit = latest
        with context.store.write() as connection:
            configs.set_live_since(connection, repository.id, since)
    memory.live_since, memory.config_read_at = since, context.now()


def _commits(access: Access) -> Any:
    asked = {"path": config_file.PATH, "per_page": _VERSIONS}
    try:
        return access.client.request("GET", f"{access.path}/commits", params=asked).data
    except errors.NotFound:
        return []


def _arrivals(
    access: Access, repository: Repository, commits: Sequence[Any], on: set[Switch]
) -> dict[Switch, Time]:
    """When the first of the latest versions that have a switch `on` reached the default branch."""
    first: dict[Switch, Any] = {}
    for commit in commits:
        if not (on := on & _switched_on(access, commit["sha"])):
            break
        first |= dict.fromkeys(on, commit)
    distinct = {commit["sha"]: commit for commit in first.values()}
    arrived = {sha: _arrival(access, repository, commit) for sha, commit in distinct.items()}
    return {switch: arrived[commit["sha"]] for switch, commit in first.items()}


def _switched_on(access: Access, sha: str) -> set[Switch]:
    try:
        content = configuration.fetch(access, sha)
        config = config_changes.changed(RepoConfig(), config_file.named(content) if content else {})
    except BadConfig:
        return set()
    return {switch for switch in get_args(Switch) if config.allows(switch)}


def _arrival(access: Access, repository: Repository, commit: Any) -> Time:
    """A commit may be much older than the merge of its pull request."""
    pulls = access.client.get(f"{access.path}/commits/{commit['sha']}/pulls")
    merges = (pull["merged_at"] for pull in pulls if pull["base"]["ref"] == repository.default_branch)
    return max(map(times.parse, filter(None, (commit["commit"]["committer"]["date"], *merges))))
