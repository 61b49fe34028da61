"""Draft the next migration from the difference between the tables and the migrations so far.

Usage: python migrations/new.py "Add the digest's tables."
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.config import Config

from app.store import schema
from app.store.database import Store, database_url

_ID = 'sa.BigInteger().with_variant(sa.Integer(), "sqlite")'


def main(message: str) -> None:
    revision = f"{len(schema.revisions()) + 1:04d}"
    config = Config()
    config.set_main_option("script_location", str(schema.MIGRATIONS))
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(database_url(None, Path(folder))).migration() as connection,
    ):
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        command.revision(config, message, autogenerate=True, rev_id=revision)
    [path] = (schema.MIGRATIONS / "versions").glob(f"{revision}_*.py")
    draft = re.sub(r" *# ###.*\n", "", path.read_text()).replace("'", '"').replace(_ID, "ID")
    draft = re.sub(r",\s*info=\{.*?\}", "", draft)
    path.write_text(draft.replace("\n\ndef upgrade", f"\nID = {_ID}\n\n\ndef upgrade"))
    subprocess.run([sys.executable, "-m", "ruff", "format", "-q", str(path)], check=True)


if __name__ == "__main__":
    main(sys.argv[1])
