from app.evaluation import junit
from tests.shared_data import DATA, needs_data


@needs_data
def test_every_real_report_gives_its_counts_or_merges_attempts():
    totals, _ = junit.evaluate(DATA)
    assert totals.rows == [(56, 50, 3, 3, 0)]
