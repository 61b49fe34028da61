import gzip
import json

import pytest
import typer
from typer.testing import CliRunner

from app.cli.issue_files import duplicates

LEAK = {"title": "Memory grows in the image cache", "body": "Thumbnails are never evicted."}
ROWS = [{"number": 1, **LEAK}, {"number": 2, "title": "Add a dark theme"}, {"number": 3, **LEAK}]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def run():
    cli = typer.Typer()
    cli.command()(duplicates)

    def run(text, *arguments, model="off"):
        return CliRunner().invoke(
            cli, arguments or ["-", "--json"], text, env={"TRIAGEBOX_EMBEDDINGS": model}
        )

    return run


def found(result):
    return [[c["number"] for c in json.loads(line)["candidates"]] for line in result.stdout.splitlines()]


def test_one_line_out_for_each_line_in(run):
    result = run(lines(ROWS))
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert [(answer["number"], answer["confident"]) for answer in answers] == [
        (1, False),
        (2, False),
        (3, True),
    ]
    assert found(result) == [[], [], [1]]
    assert 0.8 < answers[2]["candidates"][0]["score"] <= 1
    assert "words alone" in result.stderr


def test_readable_output_from_a_gzipped_file(run, tmp_path):
    path = tmp_path / "issues.jsonl.gz"
    path.write_bytes(gzip.compress(lines(ROWS).encode()))
    heading, candidate = run("", str(path), "--words-only", model="auto").stdout.splitlines()
    assert heading == "#3 Memory grows in the image cache"
    assert candidate.endswith("likely duplicate  #1 Memory grows in the image cache (nearly the same text)")


def test_the_model_joins_in(run):
    rows = [
        {"number": 1, "title": "Application crashes at launch"},
        {"number": 2, "title": "App dies on startup"},
    ]
    result = run(lines(rows), model="auto")
    if "words alone" in result.stderr:
        pytest.skip(result.stderr)
    assert found(result) == [[], [1]]


def test_a_missing_model_is_explained_and_words_serve(run, tmp_path):
    result = run(lines(ROWS), model=str(tmp_path))
    assert f"words alone: {tmp_path} holds no" in result.stderr
    assert (result.exit_code, found(result)) == (0, [[], [], [1]])


def test_repositories_are_kept_apart(run):
    names = ["apache/incubator-example", "example/other", "Apache/Example"]
    assert found(run(lines({"number": n, "repo": name, **LEAK} for n, name in enumerate(names, 1)))) == [
        [],
        [],
        [1],
    ]


@pytest.mark.parametrize("days", [("01", "01"), ("02", "01")])
def test_earlier_means_an_earlier_line(run, days):
    rows = [{"number": n, "created_at": f"2024-03-{day}", **LEAK} for n, day in enumerate(days, 1)]
    assert found(run(lines(rows))) == [[], [1]]


def test_a_repeated_issue_is_not_its_own_duplicate(run):
    assert found(run(lines([ROWS[0], ROWS[0], ROWS[2]]))) == [[], [], [1]]


def test_at_most_ten_candidates(run):
    assert found(run(lines({"number": n, **LEAK} for n in range(1, 14))))[-1] == list(range(1, 11))


def test_later_lines_and_answers_change_nothing(run):
    more = [{**row, "duplicate_of": [2], "closed_at": "2030-01-01"} for row in [*ROWS, {"number": 4, **LEAK}]]
    assert run(lines(more)).stdout.startswith(run(lines(ROWS)).stdout)


def test_a_bad_line_is_named_and_the_rest_is_ranked(run):
    result = run(lines([ROWS[0], {"number": 2}, ROWS[2]]))
    assert (result.exit_code, found(result)) == (1, [[], [1]])
    assert "title" in result.stderr
    assert "2" in result.stderr.splitlines()[1]


def test_a_missing_file(run, tmp_path):
    result = run("", str(tmp_path / "absent.jsonl"))
    assert result.exit_code == 2
    assert "no such file" in result.stderr
