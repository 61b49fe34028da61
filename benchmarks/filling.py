"""New issues as deliveries, and stores of many issues that would take long to import."""

import json
import random
import uuid
from datetime import timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import insert, select

from app import times
from app.context import Context
from app.deliveries import inbox, processing
from app.duplicates import embedding
from app.duplicates.rules.embeddings import DIMENSIONS
from app.duplicates.stored_documents import next_revision
from app.labels.rules.corpus import read_rows
from app.store.database import chunks
from app.store.tables.core import repositories, repository_names, threads
from app.store.tables.decisions import documents, summaries


def issues(data: Path, count: int) -> list[dict[str, Any]]:
    return read_rows(data / "duplicates/rust-lang__rust.jsonl.gz")[-count:]


def name_of(home: int) -> str:
    return f"example-org/project{home}"


def opened(home: int, number: int, row: dict[str, Any]) -> inbox.Delivery:
    """A real issue's text, opened now in the repository whose id at GitHub is `home`."""
    now, url = times.from_datetime(times.now()), f"https://github.com/{name_of(home)}"
    issue = {"number": number, "title": row["title"], "body": row["body"], "state": "open", "labels": []}
    issue |= {"user": {"login": row["author"]}, "created_at": now, "updated_at": now}
    issue["html_url"] = f"{url}/issues/{number}"
    repository = {"id": home, "full_name": name_of(home), "html_url": url, "private": False}
    body = json.dumps({"action": "opened", "issue": issue, "repository": repository}).encode()
    return inbox.Delivery(str(uuid.uuid4()), "issues", body)


def fill(context: Context, rows: list[dict[str, Any]], size: int, homes: int) -> None:
    """Take in `rows`, and copy their summaries and documents until there are `size`, an hour apart.

    They are dealt out to repositories whose ids, ours and GitHub's, run from 1 to `homes`.
    """
    with context.store.write() as connection:
        inbox.add(connection, [opened(1, n, row) for n, row in enumerate(rows, 1)], context.clock())
    while processing.process(context):
        pass
    embedder, dice = embedding.load(context), random.Random(0)
    with context.store.write() as connection:
        seeds = [connection.execute(select(table)).mappings().all() for table in (summaries, documents)]
        for table in (summaries, documents):
            connection.execute(table.delete())
        for home in range(2, homes + 1):
            name = name_of(home)
            own = {"host": "github.com", "github_id": home, "name": name, "private": False}
            connection.execute(insert(repositories).values(own))
            connection.execute(insert(repository_names).values(repository_id=home, name=name, slug=name))
        for home in range(1, homes + 1):
            for numbers in chunks(range(home, size + 1, homes), 500):
                placed = [{"repository_id": home, "number": size + n} for n in numbers]
                ids = connection.scalars(insert(threads).returning(threads.c.id), placed).all()
                own = {"revision": next_revision(connection, home), "ranked": True}
                own["vector_version"] = embedder.version if embedder else None
                copies: list[list[dict[str, Any]]] = [[], []]
                for n, thread_id in zip(numbers, sorted(ids), strict=True):
                    at = times.from_datetime(context.clock() - timedelta(hours=size + 100 - n))
                    facts = {"thread_id": thread_id, "repository_id": home, "opened_at": at}
                    summary, document = (seed[dice.randrange(len(rows))] for seed in seeds)
                    copies[0].append({**summary, **facts, "number": size + n})
                    copies[1].append({**document, **facts, **own, "vector": dice.randbytes(DIMENSIONS)})
                connection.execute(insert(summaries), copies[0])
                connection.execute(insert(documents), copies[1])
