"""Example JUnit reports, and short ways to fill and read a register."""

import io
from itertools import count

from app.clones import update as clone_update
from app.clones.rules import codeowners
from app.config import RepoConfig
from app.flakes import ci_results, failure_lists
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.pipeline import backlog
from app.roles import Actor
from app.sources.outcomes import ListedFailure
from app.sources.reports import read_report
from app.store import configs
from tests.examples import NAME, at

TIMEOUT = "java.net.SocketTimeoutException: the example broker did not answer in time"
OTHER_ERROR = "java.lang.IllegalStateException: the example ledger is already sealed"
TEST = "org.example.WidgetTest.testSpin"
_serial = count()


def xml(seconds=1.0, **outcomes):
    """A report of `WidgetTest`, unlike any other. Each outcome is None for a pass, or the error."""
    cases = "".join(
        f'<testcase classname="org.example.WidgetTest" name="{name}" time="{seconds}">'
        + (f'<failure message="{error}">{error}</failure>' if error else "")
        + "</testcase>"
        for name, error in outcomes.items()
    )
    return f'<testsuite name="example-{next(_serial)}">{cases}</testsuite>'.encode()


def report(seconds=1.0, **outcomes):
    return read_report(io.BytesIO(xml(seconds, **outcomes)))


def repository(box):
    return ci_results.repository_named(box.context, NAME)


def ran(box, commit, minute, error=None, *, seconds=1.0, **run):
    """Record one run of `TEST`, by default on the mainline."""
    reports, run = [report(seconds, testSpin=error)], {"branch": "main", **run}
    return ci_results.record_run(box.context, repository(box), reports, Run(commit, at=at(minute), **run))


def flaked(box, commit, minute, error=TIMEOUT, **run):
    ran(box, commit, minute, error, **run)
    ran(box, commit, minute + 1, attempt=2, **run)


def listed(box, *rows):
    """Import failures of `TEST`, each given by what sets it apart."""
    failures = [ListedFailure(**{"origin": "", "test": TEST, **row}) for row in rows]
    failure_lists.record(
        box.context, repository(box), [failure_lists.checked(box.context, f) for f in failures]
    )


def on_pulls(box, *minutes, **row):
    """`TEST` fails on the pull requests 101, 102 and so on."""
    listed(box, *({"at": at(minute), "pull": number, **row} for number, minute in enumerate(minutes, 101)))


def history(box, outcomes, start=0, every=60, **run):
    """A commit for each letter: `.` passes, `f` flakes, `x` fails. Commit 7 is `c0ffee07`."""
    for n, outcome in enumerate(outcomes):
        where = box, f"c0ffee{n:02}", start + every * n
        flaked(*where, **run) if outcome == "f" else ran(*where, TIMEOUT if outcome == "x" else None, **run)


def scanned(box, owners="", commits=(), releases=None):
    """What a scan keeps beside the entries."""
    turn = clone_update.Turn(box.context, repository(box).id)
    turn.save_owners(codeowners.rules(owners))
    turn.save_commits(commits, releases or {}, is_all=True)


def declare(box, *entries):
    """Add entries as a scan would."""
    home = repository(box)
    with box.store.write() as connection:
        clone_update._Batch(home.id, {}, entries).write(connection)
    backlog.catch_up(box.context)


def configure(box, **tests):
    home = repository(box)
    with box.store.write() as connection:
        configs.save(
            connection, home.id, RepoConfig(tests=tests), box.context.now(), Actor("example-operator", True)
        )
    backlog.catch_up(box.context)


def view(box, function, *arguments, **options):
    home = repository(box)
    with box.store.read() as connection:
        found = function(connection, home, *arguments, **options)
        return found if isinstance(found, dict | int | None) or hasattr(found, "text") else list(found)


def register(box, as_of=None, **chosen):
    """The register by test."""
    entries = view(box, flakes.every, as_of or box.context.now(), flakes.Filter(**chosen))
    return {entry["test"]: entry for entry in entries}


def only(box, as_of=None, **chosen):
    [entry] = register(box, as_of, **chosen).values()
    return entry


def links(box, number):
    """A thread's links, but for the duplicate ranker's."""
    return {
        (link["type"], link["key"] or link["number"], link["inverse"])
        for link in box.show(f"{NAME}#{number}")["links"]
        if link["score"] is None
    }
