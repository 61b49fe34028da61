"""The rules of conduct hold for a tracker's own labels."""

import json

import pytest

from app.bot import backlog_labels, configuration
from app.config import RepoConfig
from app.events import Repo
from app.labels import demotion, own_queries, own_training, queries
from tests.bot.project import LIVE
from tests.bot.test_renamed_labels import take_back
from tests.examples import ADMIN
from tests.labels.example_project import areas

LABEL = "area: Keys/v1.2, <b>🔑"
CASE = "Keystore forgets the printer", "It is gone after a restart."


def asking(label=LABEL):
    return f"labels: {{{json.dumps(label, ensure_ascii=False)}: {{}}}}\n"


def import_history(project):
    repo = Repo(project.repository.name, project.repository.host)
    project.box.take(*areas(label=LABEL, first=1001, start=-400, repo=repo))


@pytest.fixture
def learned(shadow):
    """In shadow mode, with a file that asks for the label. That alone has it learned."""
    shadow.github.create_label(shadow.repo, LABEL)
    import_history(shadow)
    shadow.configure(asking())
    return shadow


@pytest.fixture
def project(learned):
    learned.configure(LIVE + asking())
    return learned


def standing(project):
    own_training.train(project.context, project.repository, ADMIN)
    project.settle()
    return project.view(own_queries.own_labels)[0]


def test_shadow_writes_nothing_and_the_backlog_is_a_maintainers_to_label(learned):
    issue = learned.open(*CASE)
    assert (learned.labels(issue), list(issue.labels)) == ([LABEL], [])
    assert [entry["status"] for entry in learned.log(issue)] == ["shadow"]
    learned.configure(LIVE + asking())
    learned.say(issue, "Still so.")
    assert not issue.labels
    batch, _ = backlog_labels.apply(learned.context, learned.repository, [(issue.number, LABEL)], ADMIN)
    learned.settle()
    assert list(issue.labels) == [LABEL]
    backlog_labels.undo(learned.context, learned.repository, batch, ADMIN)
    learned.settle()
    assert not issue.labels


def test_it_is_written_once_and_neither_learned_from_nor_put_back(project):
    before = standing(project)
    kept, removed, undone = (project.open(*CASE) for _ in range(3))
    assert list(kept.labels) == list(removed.labels) == [LABEL]
    project.github.unlabel(removed, LABEL)
    take_back(project, undone)
    for issue in (removed, undone):
        project.github.edit(issue, body="Keystore forgets it.")
        project.settle()
        assert (project.labels(issue), list(issue.labels)) == ([], [])
    after = standing(project)
    assert after["examples"]["yes"] == before["examples"]["yes"]
    assert after["applied"] == before["applied"]


def test_a_label_that_is_only_suggested_is_not_written(project):
    project.configure(LIVE + asking().replace("{}", "{precision: 1}"))
    issue = project.open(*CASE)
    assert [label["name"] for label in project.show(issue)["suggested_labels"]] == [LABEL]
    assert not issue.labels
    project.say(issue, f"/triage label {LABEL.upper()}\n/triage explain")
    assert list(issue.labels) == [LABEL]
    assert f"`{LABEL}` | set by a maintainer" in project.said(issue)


def test_pull_requests_get_it_only_with_their_switch(project):
    unlabelled = project.github.open_pull(project.repo, *CASE)
    project.settle()
    project.configure(LIVE + asking() + "writes: {pull_labels: true}")
    labelled = project.github.open_pull(project.repo, *CASE)
    project.settle()
    assert (list(unlabelled.labels), list(labelled.labels)) == ([], [LABEL])


def test_it_drops_to_suggest_only_if_maintainers_keep_removing_it(project):
    for _ in range(demotion.MIN_REMOVALS):
        project.github.unlabel(project.open(*CASE), LABEL)
    project.settle()
    demotion.review(project.context)
    assert not project.open(*CASE).labels
    [own] = project.view(own_queries.own_labels)
    assert (own["state"], own["apply"]) == ("suggested", None)
    assert "kept removing it" in own["summary"]
    project.configure(LIVE)
    assert (
        project.view(lambda connection, repository: queries.stopped_labels(connection, repository.id)) == []
    )


def test_another_labellers_mistakes_do_not_stop_it(project):
    for _ in range(demotion.MIN_REMOVALS):
        issue = project.open("Document the printer")
        project.github.label(issue, LABEL, by="example-labeller[bot]")
        project.settle(60)
        project.github.unlabel(issue, LABEL)
    project.settle()
    demotion.review(project.context)
    assert list(project.open(*CASE).labels) == [LABEL]


def test_it_follows_a_rename_and_so_do_decisions(project):
    rejected, written = project.open(*CASE), project.open(*CASE)
    take_back(project, rejected)
    project.github.rename_label(project.repo, LABEL, "Keys")
    assert list(project.open(*CASE).labels) == ["Keys"]
    project.configure(LIVE + asking("Keys"))
    assert project.view(own_queries.own_labels)[0]["examples"]["yes"] == 80
    assert (project.labels(rejected), project.labels(written)) == ([], ["Keys"])
    project.configure(LIVE)
    take_back(project, written)
    assert not written.labels


def test_a_deleted_label_is_not_created_again(project):
    project.github.delete_label(project.repo, LABEL)
    assert not project.open(*CASE).labels
    assert "does not write it" in project.view(own_queries.own_labels)[0]["summary"]
    assert standing(project)["state"] == "not-learned"


def test_a_label_known_only_from_an_import_is_not_created(live):
    import_history(live)
    live.configure(LIVE + asking())
    issue = live.open(*CASE)
    assert (live.labels(issue), list(issue.labels)) == ([LABEL], [])


def test_what_was_saved_for_it_holds_beside_a_file_until_that_drops_it(shadow):
    saved = RepoConfig(labels={"Wallet": {"precision": 0.95}, "Docs": {}})
    configuration.change_settings(shadow.context, shadow.repository, lambda _: saved, ADMIN)
    for text, expected in (
        (asking("Wallet"), {"Docs": 0.9, "Wallet": 0.95}),
        (LIVE + asking("Wallet"), {"Docs": 0.9, "Wallet": 0.95}),
        ("labels: {Docs: {learn: false}}", {}),
    ):
        shadow.configure(text)
        assert {
            own["label"]: own["precision_wanted"] for own in shadow.view(own_queries.own_labels)
        } == expected
