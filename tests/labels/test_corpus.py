import gzip
import json

from app.labels.rules.corpus import TEST_FILE, training_rows


def write(path, issues):
    rows = [{"repo": "example/app", "number": number, "title": title, "body": ""} for number, title in issues]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))


def test_test_rows_stay_out_by_number_and_by_title(tmp_path):
    write(tmp_path / TEST_FILE, [(1, "Slow start")])
    write(tmp_path / "labels/example__app.jsonl.gz", [(1, "Retitled"), (2, "slow  start"), (3, "Other")])
    assert [row["number"] for row in training_rows(tmp_path)] == [3]
