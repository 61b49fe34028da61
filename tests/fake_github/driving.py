"""Drive a Box that is connected to the fake."""

from app.auth import credentials
from app.store.repositories import RepositoryIndex
from app.sync import reconciliation


def repository_of(box, repo):
    """The store's record of one of the fake's repositories."""
    with box.store.read() as connection:
        return next(
            found for found in RepositoryIndex(connection).by_id.values() if found.github_id == repo.id
        )


def access_to(box, repo):
    return credentials.client_for(box.context, repository_of(box, repo))


def reconcile(box):
    """Do what the schedule does every quarter of an hour."""
    box.clock.advance(minutes=15)
    reconciliation.want_all(box.context)
    box.work()


def installed(github, box, name="example-org/widgets", **facts):
    """A new repository on which the App is installed, after its backfill."""
    repo = github.add_repository(name, **facts)
    github.install(repo)
    box.work()
    return repo
