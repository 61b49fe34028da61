"""What any release stored opens, whole, in this one."""

import gzip
import json

import pytest

from app.operations import restore
from app.pipeline import backlog
from tests.harness import Box, Clock
from tests.operations.make_release_store import RELEASES, what_it_holds
from tests.store.test_migrations import DROPPED

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)


def check(box, release):
    then, now = json.loads(gzip.decompress((release / "held.json.gz").read_bytes())), what_it_holds(box)
    assert (now["threads"], now["token"]) == (then["threads"], then["token"])
    rows = {name: count for name, count in then["rows"].items() if name not in DROPPED}
    if "tasks" not in rows:
        rows["tasks"] = then["rows"]["errands"] + then["rows"]["github_tasks"]
    assert [name for name, count in rows.items() if now["rows"][name] < count] == []


@each_release
def test_its_store_opens_and_rebuilds(release, tmp_path):
    (tmp_path / "store.db").write_bytes(gzip.decompress((release / "store.db.gz").read_bytes()))
    with Box(f"sqlite:///{tmp_path}/store.db", Clock()) as box:
        check(box, release)
        backlog.rebuild(box.context)
        check(box, release)


@each_release
def test_its_export_loads(release, box):
    restore.restore(box.context, release / "export.gz", backlog.unshown)
    check(box, release)
