import gzip
import json
import random

import pytest

from app.duplicates.rules.ranking import Weights
from app.evaluation import duplicate_pairs
from app.evaluation.duplicate_runs import RUST, TRACKERS, held_out, run_tracker
from app.evaluation.duplicates import MAIN, baseline_hits, evaluate, hits
from tests.shared_data import DATA, needs_data
from training import draw_pairs


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Example trackers in which every fourth issue repeats an earlier one."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "duplicates").mkdir()
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices("bcdfgklmnp", k=6)) for _ in range(80)]
    for name in TRACKERS:
        titles = [" ".join(chance.sample(vocabulary, 6)) for _ in range(24)]
        with gzip.open(folder / "duplicates" / f"{name}.jsonl.gz", "wt") as file:
            for n in range(1, 25):
                links = [] if n % 4 else [n - 2]
                row = {"number": n, "title": titles[(links or [n])[0]], "created_at": f"2024-03-{n:02}"}
                print(json.dumps({**row, "duplicate_of": links}), file=file)
    return folder


@pytest.fixture(scope="module")
def runs(data):
    return {name: run_tracker(data / "duplicates" / f"{name}.jsonl.gz", None) for name in TRACKERS}


def test_tables(data):
    recall, confident, *_ = evaluate(data, "off")
    assert {row[0]: row[-1][:5] for row in recall.rows}["Triagebox, words only"] == "1.000"
    assert [row[1] for row in confident.rows] == ["6 of 24 (25.00%)"] * 5


def test_a_trackers_own_links_do_not_reach_its_weights(runs):
    swapped = {**runs, RUST: runs[TRACKERS[-1]]}
    assert held_out(runs, RUST, MAIN) == held_out(swapped, RUST, MAIN)
    assert held_out(runs, MAIN[1], MAIN) != held_out(swapped, MAIN[1], MAIN)


def test_a_blind_sheet_and_its_verdicts(runs, tmp_path):
    one = {RUST: runs[RUST]}
    pairs = draw_pairs.draw(one)
    assert pairs == draw_pairs.draw(one)
    assert draw_pairs.draw(one, {pair.name for pair in pairs[:5]}) == pairs[5:]
    assert "confident" not in draw_pairs.sheet(pairs)
    path = tmp_path / "verdicts.tsv"
    verdicts = ["\t".join([*map(str, p.name), "same" if p.confident else "unsure"]) for p in pairs]
    header = "tracker\tnumber\tcandidate\tverdict"
    path.write_text("\n".join(["# An example", header, *verdicts, f"{RUST}\t90\t91\tsame"]))
    counts = [row[1:4] for row in duplicate_pairs.score_verdicts(runs, path).rows]
    assert counts == [[6, 6, 0], [len(pairs) - 6, 0, len(pairs) - 6], [1, 1, 0]]


@pytest.mark.slow
@needs_data
def test_words_beat_the_baselines_on_a_real_tracker():
    run = run_tracker(DATA / "duplicates" / "apache__hadoop.jsonl.gz", None)
    found = sum(hits(run.queries, [Weights()] * len(run.queries)))
    assert found >= 0.85 * len(run.queries)
    assert found >= max(map(sum, baseline_hits(run, 5).values()))
