import pytest

from app.store import configs
from tests.examples import NAME, opened, pull
from tests.harness import json_lines, run
from tests.labels.example_project import jargon, labeled, labels_of, repository


@pytest.fixture
def project(quick_box, monkeypatch):
    monkeypatch.setenv("TRIAGEBOX_DATABASE_URL", quick_box.url)
    return quick_box


def test_labels_proposes_accepts_declines_and_sets(project):
    project.take(opened(1), labeled(1, 5, "test-stability"), labeled(1, 5, "slow"))
    assert "proposed      test-stability (1)" in run("labels", "--repo", NAME).stdout
    run("labels", "--accept-all", "--decline", "slow")
    assert labels_of(project, 1) == {"flaky-test": "maintainer"}

    [shown] = json_lines(run("labels", "performance", "--name", "Snail", "--apply", "0.99", "--json"))
    assert [label["writes"] for label in shown["labels"]] == ["test-stability", "Snail", "build-failure"]
    assert shown["labels"][1]["apply"] == 0.99
    run("labels", "--decline", "test-stability")
    run("labels", "build-failure", "--accept", "slow")
    assert labels_of(project, 1) == {"build-failure": "maintainer"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("labels --apply 0.5", "name one of the labels"),
        ("labels performance --apply 1.5", "less than or equal to 1"),
        ("labels performance --apply 0.2 --suggest 0.4", "must not be above"),
        ("labels --accept bug", "nothing is proposed"),
        ("labels performance --resume", "has not dropped"),
        ("models --use 7", "no such model"),
        ("models --use best", "a model's number"),
        ("train --repo example-org/other", "no repository"),
        ("replay --last", "not been replayed"),
    ],
)
def test_wrong_use_is_named(project, arguments, cause):
    project.take(opened(1))
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert cause in result.stderr


def test_while_the_file_is_in_force_labels_says_what_to_put_there(project):
    project.take(opened(1))
    with project.store.write() as connection:
        configs.file_read(connection, repository(project).id, {}, project.context.now())
    result = run("labels", "--accept", "test-stability")
    assert result.exit_code == 2
    assert 'flaky-test: {"also": ["test-stability"]}' in result.stderr


def test_train_models_and_replay(project):
    project.take(*jargon())
    trained = run("train").stdout
    assert "performance: adapted, better on " in trained
    assert "later issues, 16 with the label" in trained
    assert "(95% interval +" in trained
    assert "Now using model 1." in trained
    assert "Keeping model 1." in run("train").stdout
    assert "* shipped" in run("models", "--use", "shipped").stdout
    assert "128 issues from 2024-03-01" in run("replay").stdout
    assert json_lines(run("replay", "--last", "--json"))[0]["issues"] == 128


def test_replay_of_pull_requests_alone_says_that_there_is_nothing(project):
    project.take(pull(1))
    assert "no issue to replay" in run("replay").stdout
