import gzip
import json

from app.labels.rules import corpus
from app.labels.rules.corpus import TEST_FILE, training_rows


def write(path, issues):
    rows = [{"repo": "example/app", "number": number, "title": title, "body": ""} for number, title in issues]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))


def test_test_rows_stay_out_by_number_and_by_title(tmp_path):
    write(tmp_path / TEST_FILE, [(1, "Slow start")])
    write(tmp_path / "labels/example__app.jsonl.gz", [(1, "Retitled"), (2, "slow  start"), (3, "Other")])
    assert [row["number"] for row in training_rows(tmp_path)] == [3]


def test_the_natural_draw_is_scored_and_never_learnt(tmp_path, monkeypatch):
    table = tmp_path / "answers.tsv"
    table.write_text(
        "repo\tnumber\tflaky-test\tperformance\tbuild-failure\tsample\nexample/app\t2\tn\ty\tu\theld-out\n"
    )
    monkeypatch.setattr(corpus, "ANSWERS_PATH", table)
    write(tmp_path / TEST_FILE, [(1, "Slow start")])
    write(tmp_path / "conversations/example__app.jsonl.gz", [(2, "Drawn"), (3, "drawn"), (4, "Other")])
    [drawn] = corpus.natural_draw(tmp_path)
    assert (drawn["number"], list(drawn["gold"].values())) == (2, [False, True, None])
    assert [row["number"] for row in training_rows(tmp_path)] == [4]
