"""Keep a small store of this release, which every later release must open.

Usage: python -m tests.operations.make_release_store
"""

import gzip
import json
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import func, select

from app import demo
from app.operations import export
from app.store.tables.base import of_kind
from tests.examples import comment_json, issue_json, payload
from tests.harness import Box, Clock

RELEASES = Path(__file__).with_name("releases")
_TOLD = (
    "repo",
    "number",
    "kind",
    "title",
    "author",
    "state",
    "opened_at",
    "closed_at",
    "body",
    "tracker_labels",
)


def what_it_holds(box):
    """What sources and people said. Conclusions are left out, since a later release may draw better ones."""
    with box.store.read() as connection:
        rows = {
            t.name: connection.scalar(select(func.count()).select_from(t))
            for t in of_kind("events", "record")
        }
    threads = [
        {name: thread[name] for name in _TOLD}
        | {"comments": [[c["id"], c["author"], c["body"]] for c in thread["comments"]]}
        | {"set by maintainers": [x["name"] for x in thread["labels"] if x["source"] == "maintainer"]}
        for thread in box.everything()
    ]
    return {"rows": rows, "threads": threads, "token": box.context.api_token()}


def main():
    target = RELEASES / version("triagebox")
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        with Box(f"sqlite:///{folder}/store.db", Clock(), api_token=None) as box:
            demo.load(box.context, Path())
            for id, action in ((1, "created"), (2, "created"), (2, "deleted")):
                box.deliver(
                    "issue_comment",
                    payload(action, issue=issue_json(1), comment=comment_json(1, id, "Hello", id)),
                )
            box.context.api_token()
            with gzip.open(target / "export.gz", "wb") as exported:
                export.write(box.store.url, exported)
            (target / "held.json.gz").write_bytes(gzip.compress(json.dumps(what_it_holds(box)).encode()))
        (target / "store.db.gz").write_bytes(gzip.compress(Path(folder, "store.db").read_bytes()))


if __name__ == "__main__":
    main()
