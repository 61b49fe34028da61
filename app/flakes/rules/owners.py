"""Whom to ask about a test, best first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from app import times
from app.clones.rules.codeowners import Matcher
from app.clones.rules.commits import Commit
from app.flakes.rules.records import Pull, TestRecord
from app.flakes.rules.steps import Step
from app.flakes.shapes import Owner
from app.lifecycle.commits import same_commit
from app.lifecycle.people import is_bot
from app.text import counted
from app.times import Time

NOBODY = ":nobody"
"""Stands for the lack of an owner, in a filter."""
_RECENT = timedelta(days=365)
_CHANGERS = 3


def plain(name: str) -> str:
    """An owner's name as filters compare it."""
    return name.strip().removeprefix("@").casefold()


class Owners:
    """Finds the owners of one repository's tests."""

    def __init__(
        self, rules: Matcher, commits: Sequence[Commit], pulls: Mapping[int, Pull], as_of: Time
    ) -> None:
        """`commits` come the newest first."""
        self._rules, self._pulls = rules, pulls
        commits = [each for each in commits if each.at <= as_of]
        # A squashed pull request tells the login behind a name. A follow-up may end in its number too.
        claims = Counter(each.pull for each in commits)
        self._logins = {
            each.author: f"@{pull.author}"
            for each in reversed(commits)
            if each.author and each.author[0] != "@" and (pull := pulls.get(each.pull or 0))
            if (same_commit(pull.commit, each.id) if pull.commit else claims[each.pull] == 1)
            and not is_bot(pull.author)
        }
        self._by_id = {each.id[:7]: each for each in commits}
        since = times.shifted(commits[0].at, -_RECENT) if commits else ""
        self._by_file: dict[str, list[Commit]] = defaultdict(list)
        for each in commits:
            for file in each.files if each.author and each.at >= since else ():
                self._by_file[file].append(each)
        self._changers: dict[str, list[tuple[str, str]]] = {}

    def of(self, record: TestRecord, fix: Step | None) -> list[Owner]:
        """Each once, with their best reason."""
        found: dict[str, Owner] = {}
        for name, reason in self._candidates(record, fix):
            is_team = "/" in name
            if is_team or not (plain(name) == "ghost" or is_bot(name.removeprefix("@").partition("@")[0])):
                found.setdefault(plain(name), Owner(name=name, reason=reason))
        return list(found.values())

    def _candidates(self, record: TestRecord, fix: Step | None) -> Iterator[tuple[str, str]]:
        file = record.file if record.is_placed else None
        if file and (rule := self._rules.rule_for(file)):
            yield from ((name, f"CODEOWNERS line {rule.line}") for name in rule.owners)
        for issue in reversed(record.issues):
            # Jira's users are not GitHub's.
            mark = "" if issue.tracker else "@"
            for name in issue.assignees if issue.may_be_open else ():
                yield mark + name, f"assigned to {issue.name}"
        if fix and (fixer := self._fixer(fix)):
            yield fixer
        if file in self._by_file:
            yield from self._changers_of(file)

    def _fixer(self, fix: Step) -> tuple[str, str] | None:
        if fix.ref is None or fix.ref.repo:
            return None
        if fix.ref.number:
            pull = self._pulls.get(fix.ref.number)
            return (f"@{pull.author}", f"fixed it in #{fix.ref.number}") if pull else None
        commit = self._by_id.get((fix.ref.commit or "")[:7])
        return (self._person(commit), f"fixed it in {commit.id[:7]}") if commit and commit.author else None

    def _changers_of(self, file: str) -> list[tuple[str, str]]:
        if file not in self._changers:
            last = {self._person(each): each.at[:10] for each in reversed(self._by_file[file])}
            most = Counter(map(self._person, self._by_file[file])).most_common(_CHANGERS)
            self._changers[file] = [
                (
                    name,
                    f"changed its file in {counted(count, 'commit')}, {'last ' * (count > 1)}on {last[name]}",
                )
                for name, count in most
            ]
        return self._changers[file]

    def _person(self, commit: Commit) -> str:
        return self._logins.get(commit.author or "", commit.author or "")
