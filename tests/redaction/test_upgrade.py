"""What release 0.1.0 stored is redacted when its store or its export is opened."""

import gzip
import io
from contextlib import closing

import pytest
from sqlalchemy import insert, select

from app.flakes import ci_results
from app.flakes import queries as flakes
from app.flakes.rules.runs import Run
from app.sources.reports import read_report
from app.store.database import Store, database_url
from app.store.repositories import RepositoryIndex
from app.store.tables import metadata
from tests.harness import Box, Clock, run
from tests.operations.make_release_store import RELEASES
from tests.redaction.examples import GITHUB, RANDOM, WORD, report
from tests.store.test_migrations import fill, tables_of

NAME, JOB = f"logs in with password={WORD}", f"linux token={WORD}"
FAILURE = f"refused password={WORD} token {GITHUB}"
AT = "2024-05-30T00:00:00Z"
ID = 900_000

# Each signature as that release masked and cut it, and as it is to be.
SIGNATURES = {
    FAILURE: "refused password=<redacted> token <redacted>",
    "refused password=<n>hunter<path> twice": "refused password=<redacted> twice",
    f"refused ghp_<n>{RANDOM[:9]}<n>{RANDOM[9:]}": "refused <redacted>",
    f"refused xoxb-<n>-<n>-{RANDOM[:24]}": "refused <redacted>",
    f"the line ends in {GITHUB[:12]}": "the line ends in <redacted>",
    f"cannot reach <url>){WORD}@<path>": "cannot reach <url>",
    f"GET <path>?next=%<n>F%<n>Ftoken%<n>D{WORD}": "GET <path>?next=<redacted>",
    "token <n> of <path> (<url>) at <time>": "token <n> of <path> (<url>) at <time>",
}


def old_rows(home):
    own, error = {"repository_id": home}, f"refused {GITHUB}"
    test, url = f"the shop › {NAME}", f"https://ci.example.org/7?token={WORD}"
    failure = {**own, "build_id": ID, "attempt": 1, "at": AT, "url": url, "lost_ms": 0, "flaked": False}
    sums = dict.fromkeys(("passed", "retried", "failed_ms", "timed", "passed_ms"), 0)
    month = {"address": "dev@example.org", "month": "2021-01", "size": 1}
    return {
        "ci_tests": [
            {**own, "id": ID, "name": test, "key": f"the shop {NAME}", "mainline_at": AT, "longest_ms": 0}
        ],
        "ci_builds": [
            {**own, "id": ID, "commit": "abc1234", "job": JOB, "at": AT, "received_at": AT}
            | {"mainline": True, "passed_attempt": 0, "rolled_up": False}
        ],
        "ci_uploads": [
            {
                **own,
                "build_id": ID,
                "attempt": 1,
                "digest": digest,
                "url": url,
                "branch": GITHUB,
                "outage": False,
            }
            for digest in (read(FAILURE).digest, *map(str, range(2100)))
        ],
        "ci_results": [{**own, "test_id": ID, "build_id": ID, "failed": 1, "failed_attempts": 1, **sums}],
        "ci_failures": [
            {**failure, "id": ID, "test_id": ID, "signatures": [FAILURE, FAILURE.replace(WORD, "<n>")]},
            *(
                {**failure, "id": ID + n, "test_id": None, "signatures": [old]}
                for n, old in enumerate(SIGNATURES, 1)
            ),
        ],
        "corrections": [
            {
                **own,
                "id": ID,
                "kind": "snooze-test",
                "subject": test,
                "value": "2024-05-31",
                "actor": "me",
                "at": AT,
            }
        ],
        "actions": [
            {
                **own,
                "id": ID,
                "key": "open",
                "kind": "open-issue",
                "subject": test,
                "note": error,
                "reason": "",
            }
            | {"cause": "activity", "status": "failed", "attempts": 1, "failures": 1, "uncertain": False}
            | {"created_at": AT}
        ],
        "github_tasks": [
            {
                **own,
                "id": ID,
                "kind": "run",
                "key": "7",
                "urgency": 1,
                "asked": 1,
                "failures": 1,
                "error": error,
            }
            | {"state": {"makers": {JOB: JOB}, "problem": error}}
        ],
        "deliveries": [
            {"id": ID, "guid": "g", "digest": "d", "name": "ping", "received_at": AT, "status": "failed"}
            | {"attempts": 1, "error": error}
        ],
        "digest_mails": [
            {**own, "week": "2020-W01", "address": "ann@example.org", "is_list": False, "status": "failed"}
            | {"attempts": 1, "due_at": AT, "error": error}
        ],
        "mail_sources": [
            {"kind": "imap", "name": "INBOX", "due_at": AT, "error": error, "unreadable": error}
        ],
        "uploads": [
            {
                "id": ID,
                "name": "a.xml",
                "actor": "me",
                "at": AT,
                "status": "failed",
                "size": 1,
                "bytes_read": 1,
            }
            | {"attempts": 1, "problems": [error]}
        ],
        "list_months": [
            {"archive": f"https://{user}example.org", **month} for user in (f"a:{WORD}@", f"b:{WORD}@")
        ],
    }


def read(message):
    return read_report(io.BytesIO(report(message, NAME)))


def planted(name, folder):
    """One of the release's files with `old_rows` added, and the id of their repository."""
    (path := folder / "released.db").write_bytes(gzip.decompress((RELEASES / "0.1.0" / name).read_bytes()))
    with closing(Store(database_url(f"sqlite:///{path}", None))) as store, store.write() as connection:
        tables = {table.name: table for table in tables_of(connection)}
        home = connection.scalar(select(tables["ci_tests"].c.repository_id))
        for table, rows in old_rows(home).items():
            connection.execute(insert(tables[table]), rows)
    return path, home


@pytest.fixture(params=["store", "export"])
def upgraded(request, new_database, tmp_path):
    """The upgraded Triagebox, and the repository."""
    path, home = planted({"store": "store.db.gz", "export": "export.gz"}[request.param], tmp_path)
    url, released = new_database(migrated=False), f"sqlite:///{path}"
    if request.param == "store" and url.startswith("sqlite"):
        url = released
    elif request.param == "store":
        with (
            closing(Store(database_url(url, None))) as new,
            closing(Store(database_url(released, None))) as old,
        ):
            fill(new, old)
    with Box(url, Clock()) as box:
        if request.param == "export":
            assert run("import", path, env={"TRIAGEBOX_DATABASE_URL": url}).exit_code == 0
        with box.store.read() as connection:
            repository = RepositoryIndex(connection).by_id[home]
        yield box, repository


def test_no_credential_is_left_and_the_results_go_on(upgraded):
    box, repository = upgraded
    assert box.tables_that_hold("hunter") | box.tables_that_hold(RANDOM[:8]) == set()
    failures, months = metadata.tables["ci_failures"].c, metadata.tables["list_months"].c
    with box.store.read() as connection:
        stored = connection.scalars(select(failures.signatures).where(failures.id > ID).order_by(failures.id))
        assert stored.all() == [[new] for new in SIGNATURES.values()]
        assert connection.scalars(select(months.archive)).all() == ["https://example.org"]

    def send(message, attempt):
        reports = [read(message)]
        return ci_results.record_run(
            box.context, repository, reports, Run("abc1234", job=JOB, attempt=attempt)
        ).new

    assert (send(FAILURE, 1), send(None, 2)) == (0, 1)
    with box.store.read() as connection:
        test = flakes.history(connection, repository, f"the shop › {NAME}", box.context.now())
    assert (test["runs"], test["flake_rate"], len(test["corrections"])) == (2, 0.5, 1)
    assert [each["signature"] for each in test["signatures"]] == [SIGNATURES[FAILURE]]
    assert test["flake_details"][0]["url"] == "https://ci.example.org/7"
