"""`triagebox scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import session
from app.cli.output import UNREADABLE, JsonFlag, failing_on, say, warn
from app.text import counted

if TYPE_CHECKING:
    from app.clones.scan import Outcome

_FILES_NAMED = 5


def scan(
    clone: Annotated[
        Path, typer.Argument(metavar="CLONE", help="A git clone, which may be bare or shallow.")
    ],
    repo: Annotated[str, typer.Option("--repo", metavar="OWNER/NAME", help="The repository that it is of.")],
    afresh: Annotated[bool, typer.Option("--afresh", help="Forget what earlier scans found.")] = False,
    json: JsonFlag = False,
) -> None:
    """Learn a repository's tests from a clone. Reads the default branch's commits, and runs nothing.

    It reads that branch's newest commit, local or fetched, whatever is checked out. A shallow or partial
    clone hides some earlier removals and moves.

    --json prints `repo`, `branch`, `commit`, `files`, `tests` and `owner_rules`; the tests `added`, `removed`
    and `renamed` since the last scan; `stored`, which is false if the clone is empty or an earlier scan knows
    better; and `unread`, the number of test files that are over 4 MB, binary or not fetched.

    The exit status is 1 if a test file is unread or the clone is damaged. It is 2 if `git` is missing, or the
    folder is no clone or seems to be of another project. --afresh undoes a scan of the wrong clone.
    """
    from app.clones import git
    from app.clones import scan as scanning
    from app.flakes.ci_results import repository_named
    from app.sources.json_fields import repo_name

    with failing_on(ValueError, "--repo: "):
        repo = repo_name(repo)
    with (
        failing_on(git.NotAClone),
        failing_on(scanning.AnotherProject),
        failing_on(git.GitFailed, f"{clone} cannot be read: ", UNREADABLE),
        git.opened(clone) as opened,
        session.opened() as context,
    ):
        repository = repository_named(context, repo)
        with session.progress("Run the same command again to finish."):
            outcome = scanning.scan(context, repository, opened, afresh=afresh)
        session.catch_up(context)
    _report(repository.name, outcome, json)


def _report(name: str, outcome: "Outcome", json: bool) -> None:
    found, unread = outcome.scan, outcome.unread
    counts = {"files": found.files, "tests": found.tests, "owner_rules": found.owner_rules}
    changes = {"added": outcome.added, "removed": outcome.removed, "renamed": outcome.renamed}
    about = {"repo": name, "branch": outcome.branch, "commit": found.commit, "stored": outcome.is_stored}
    sentence = (
        f"{name}: {counted(found.files, 'file')}, {counted(found.tests, 'test')}, "
        f"{counted(found.owner_rules, 'owner rule')}."
    )
    if told := ", ".join(f"{count:,} {what}" for what, count in changes.items() if count):
        sentence += f" Tests: {told}."
    say(json, {**counts, **changes, **about, "unread": len(unread)}, sentence)
    for note in outcome.notes:
        warn(note)
    if found.files and not found.tests:
        warn("No test was recognised. Name their paths under `tests.patterns` with `triagebox config`.")
    if unread:
        named = ", ".join(unread[:_FILES_NAMED]) + (", ..." if unread[_FILES_NAMED:] else "")
        warn(
            f"Could not read {counted(len(unread), 'test file')} (over 4 MB, binary or not fetched): {named}"
        )
        raise typer.Exit(UNREADABLE)
