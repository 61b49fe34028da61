import io
import sqlite3
import stat
from contextlib import closing

import pytest
from sqlalchemy import select

from app import demo
from app.config import RepoConfig
from app.operations import export
from app.operations import restore as restoring
from app.pipeline import backlog
from app.store import configs
from app.store.database import StoreError
from app.store.tables.base import of_kind
from app.store.tables.core import threads
from app.threads import corrections
from app.threads.corrections import Correction
from tests.examples import ADMIN, MAINTAINER, NAME, at, issue_json, opened, payload
from tests.harness import Box, json_lines, run


def exported(box):
    output = io.BytesIO()
    export.write(box.store.url, output)
    return output.getvalue()


def restore(box, content, folder):
    (folder / "export").write_bytes(content)
    return restoring.restore(box.context, folder / "export", backlog.unshown)


def _lasting(table):
    """A repository's `revision` counts changes to projections, and an export is purged as it is made."""
    return [column for column in table.c if column.name not in ("revision", "awaits_purge")]


def kept_rows(box):
    with box.store.read() as connection:
        return {
            table.name: sorted(
                repr(tuple(row))
                for row in connection.execute(select(*_lasting(table)))
                if "export_id" not in row
            )
            for table in of_kind("events", "record")
        }


@pytest.mark.slow
def test_a_whole_store_moves_there_and_back(quick_box, box, tmp_path):
    demo.load(quick_box.context, tmp_path)
    quick_box.deliver("issues", payload("opened", issue=issue_json(1)))
    with quick_box.store.write() as connection:
        thread = connection.execute(
            select(threads).where(threads.c.number == 1).order_by(threads.c.id.desc())
        ).first()
        decision = Correction("label", "performance", True, MAINTAINER, at(5))
        corrections.record(connection, thread.repository_id, thread.id, decision)
        configs.save(
            connection,
            thread.repository_id,
            RepoConfig(digest={"lists": ["dev@example.org"]}),
            quick_box.context.now(),
            ADMIN,
        )
    backlog.rebuild(quick_box.context)
    token = quick_box.context.api_token()

    restore(box, exported(quick_box), tmp_path)
    assert kept_rows(box) == kept_rows(quick_box)
    assert (box.everything(), box.context.api_token()) == (quick_box.everything(), token)
    assert box.show(f"{NAME}#1")["labels"][0]["source"] == "maintainer"
    with Box(f"sqlite:///{tmp_path}/back.db", box.clock) as back:
        restore(back, exported(box), tmp_path)
        assert kept_rows(back) == kept_rows(quick_box)

    box.deliver("issues", payload("opened", issue=issue_json(2)))
    assert box.show(f"{NAME}#2")["state"] == "open"


def test_the_same_export_again_is_harmless_and_another_is_refused(quick_box, box, tmp_path):
    quick_box.take(opened(1))
    content = exported(quick_box)
    assert [restore(box, content, tmp_path).new for _ in range(2)] == [1, 0]
    with pytest.raises(StoreError, match="only into an empty store"):
        restore(box, exported(quick_box), tmp_path)


def test_a_cut_export_and_a_strangers_database_are_refused(quick_box, box, tmp_path):
    quick_box.take(opened(1))
    with pytest.raises(StoreError, match="damaged or cut short"):
        restore(box, exported(quick_box)[:20_000], tmp_path)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    with pytest.raises(StoreError, match="not an export of Triagebox"):
        restore(box, (tmp_path / "other.db").read_bytes(), tmp_path)


def test_the_commands(new_database, tmp_path):
    run("import", "-", input=f'{{"repo": "{NAME}", "number": 1, "title": "An example"}}')
    file, target = tmp_path / "store.export", {"TRIAGEBOX_DATABASE_URL": new_database(migrated=False)}
    assert json_lines(run("export", file, "--json")) == [{"events": 1}]
    assert (stat.S_IMODE(file.stat().st_mode), run("export", file).exit_code) == (0o600, 2)
    assert json_lines(run("import", file, "--json", env=target)) == [
        {"events": 1, "new": 1, "skipped": 0, "failed": 0}
    ]
    assert run("list", "--json", env=target).stdout == run("list", "--json").stdout
