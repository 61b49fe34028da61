from app.duplicates.rules.decision import Precedents, decide


def query(index, document, *, limit=10, **options):
    """The best candidates in `index`, found as the commands find them."""
    return Precedents().judge(decide(index.compare(document, **options), limit))
