"""The replay page tells old results from current ones, and its forms can be sent twice."""

import pytest

from app import tasks
from app.labels import models
from app.store import configs
from app.store.database import put
from app.store.repositories import RepositoryIndex
from app.store.tables.learning import replays
from tests.examples import NAME
from tests.web.dashboard.test_changes import config, flaky, press

OLD = "These results are out of date"


@pytest.fixture
def client(quick_box, visit):
    quick_box.take(flaky(1), flaky(2))
    client = visit(quick_box)
    start = press(client, "/replay", "Replay the history")
    start()
    quick_box.work()
    assert (start().status_code, quick_box.tasks(tasks.c.kind == "replay")) == (200, [])
    return client


def repository_id(connection):
    return RepositoryIndex(connection).find(NAME).id


def pin_the_model(box, _):
    with box.store.write() as connection:
        models.choose(connection, repository_id(connection), models.Choice(pinned_by="example-maintainer"))


def forget_the_basis(box, _):
    with box.store.write() as connection:
        row = connection.execute(replays.select()).one()
        del row.report["basis"]
        put(connection, replays, repository_id=row.repository_id, report=row.report)


def decide(_, client):
    client.post("/threads/1/decide", data={"kind": "label", "subject": "performance", "answer": "yes"})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda box, _: box.take(flaky(3)), "more of the history has arrived"),
        (lambda _, client: press(client, "/replay", "Use")(), "the settings have changed"),
        (pin_the_model, "the model has changed"),
        (decide, "maintainers have made decisions"),
        (forget_the_basis, "Triagebox has been upgraded"),
    ],
)
def test_results_are_old_from_a_change_until_the_next_replay(quick_box, client, change, words):
    assert OLD not in client.get("/replay").text
    change(quick_box, client)
    assert f"), {words}." in client.get("/replay").text
    assert OLD in press(client, "/replay", "Replay again")().text
    quick_box.work()
    assert OLD not in client.get("/replay").text


def test_a_cut_off_is_chosen_once_and_overrules_no_later_choice(quick_box, client):
    def origin():
        with quick_box.store.read() as connection:
            return configs.origin(connection, repository_id(connection))

    use = press(client, "/replay", "Use")
    assert use(cutoff="0.9").status_code == 200
    chosen = origin()
    assert (use(cutoff="0.9").status_code, origin()) == (200, chosen)
    refused = use(cutoff="0.8")
    assert (refused.status_code, "has meanwhile been set to 0.90" in refused.text) == (409, True)
    assert config(quick_box).labels["flaky-test"].apply == 0.9
