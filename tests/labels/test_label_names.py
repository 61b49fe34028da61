from app.config import RepoConfig
from app.events import Labeled
from app.labels import label_names
from app.store import configs, renames
from app.store.repositories import RepositoryIndex
from tests.examples import ADMIN, MAINTAINER, NAME, REPO, at, opened


def test_the_name_to_write_is_configured_or_in_use_or_ours(box):
    labelled = Labeled(repo=REPO, source="mail", number=1, at=at(5), actor=MAINTAINER, label="kind/flake")
    box.take(opened(1), labelled)
    with box.store.write() as connection:
        repository = RepositoryIndex(connection).find(NAME)
        config = RepoConfig(labels={"performance": {"name": "Snail", "also": ["tortoise"]}})
        configs.save(connection, repository.id, config, box.context.now(), ADMIN)
        written = {
            ours: label_names.name_to_write(connection, repository, ours)
            for ours in ("flaky-test", "performance", "build-failure")
        }
        assert list(written.values()) == ["kind/flake", "Snail", "build-failure"]
        for ours, name in written.items():
            assert label_names.load(connection, repository.id).ours(name.upper()) == ours
        assert label_names.load(connection, repository.id).ours("Tortoise") == "performance"
        assert label_names.load(connection, repository.id).ours("test-stability") is None
        label_names.decline(connection, repository.id, ["Kind/Flake"], ADMIN)
        assert label_names.load(connection, repository.id).ours("kind/flake") is None


def test_a_label_that_exists_but_was_never_used_is_the_one_to_write(box):
    box.take(opened(1))
    with box.store.write() as connection:
        repository = RepositoryIndex(connection).find(NAME)
        listed = renames.Listing({"1": "bug", "2": "Flaky"})
        renames.note_all(connection, repository.id, "label", listed, box.context.now())
        assert label_names.name_to_write(connection, repository, "flaky-test") == "Flaky"
