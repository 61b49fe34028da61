from app.duplicates.rules.decision import decide


def query(index, document, *, limit=10, **options):
    """The best candidates in `index`, found as the commands find them."""
    return decide(index.compare(document, **options), limit)
