"""`triagebox embed`: for people who run no worker."""

from app.cli import choosing, session
from app.cli.output import JsonFlag, fail, say


def embed(json: JsonFlag = False) -> None:
    """Give every issue its vector and rank its duplicates again, as a worker does in the background."""
    from app.duplicates import embedding

    with session.opened() as context:
        embedder = embedding.load(context)
        if embedder:
            choosing.catch_up(context)
        with context.store.read() as connection:
            before = embedding.progress(connection)
        if embedder is None:
            fail(before["summary"])
        try:
            with session.progress() as stages:
                embedding.embed_all(context, stages("Embedding issues", before["total"] - before["done"]))
            choosing.catch_up(context)
        except KeyboardInterrupt:
            fail("interrupted. What was embedded is kept; run the command again to finish.", 130)
        with context.store.read() as connection:
            after = embedding.progress(connection)
    say(json, after, after["summary"])
