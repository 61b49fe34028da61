"""What owners do: create, rename and transfer repositories, and install the App."""

from tests.fake_github.model import MAINTAINER, Installation, Repository
from tests.fake_github.people import act


class Owners:
    """The part of `FakeGitHub` that is about repositories and installations."""

    @act
    def add_repository(self, name="example-org/widgets", labels=(), **facts):
        self.repositories.append(Repository(self.new_id(), name, self.now(), labels=list(labels), **facts))
        return self.repositories[-1]

    def _installation_event(self, name, action, installation, **more):
        shown = {
            "installation": self.shapes.installation(installation),
            "sender": self.shapes.user(MAINTAINER),
        }
        self.hooks.queue(name, {"action": action, **shown, **more})

    def _selection_changed(self, installation, added=(), removed=()):
        self._installation_event(
            "installation_repositories",
            "added" if added else "removed",
            installation,
            repositories_added=[self.shapes.brief(repo) for repo in added],
            repositories_removed=[self.shapes.brief(repo) for repo in removed],
        )

    @act
    def install(self, *repos, permissions=None):
        """Install the App on repositories of one owner, or add them to that owner's installation."""
        owner = repos[0].owner
        installation = next((known for known in self.installations.values() if known.account == owner), None)
        if installation:
            self._selection_changed(installation, added=repos)
        else:
            installation = Installation(self.new_id(), owner, dict(permissions or self.permissions))
            self.installations[installation.id] = installation
            listed = [self.shapes.brief(repo) for repo in repos]
            self._installation_event("installation", "created", installation, repositories=listed)
        for repo in repos:
            repo.installation = installation
        return installation

    @act
    def deselect(self, repo):
        """Take one repository out of its installation."""
        self._selection_changed(repo.installation, removed=[repo])
        repo.installation = None

    @act
    def uninstall(self, installation):
        del self.installations[installation.id]
        for repo in self.repositories:
            if repo.installation is installation:
                repo.installation = None
        self._installation_event("installation", "deleted", installation)

    @act
    def suspend(self, installation, suspended=True):
        installation.suspended = suspended
        self._installation_event("installation", "suspend" if suspended else "unsuspend", installation)

    @act
    def accept_permissions(self, installation):
        installation.permissions = dict(self.permissions)
        self._installation_event("installation", "new_permissions_accepted", installation)

    @act
    def rename(self, repo, name):
        """Give a repository another `owner/name`. With another owner it is a transfer."""
        (old_owner, old_name), installation = repo.name.split("/"), repo.installation
        repo.former_names.add(repo.name.lower())
        repo.name = name
        if repo.owner == old_owner:
            self.announce("repository", "renamed", repo, changes={"repository": {"name": {"from": old_name}}})
            return
        if installation:
            self.deselect(repo)
        if any(known.account == repo.owner for known in self.installations.values()):
            self.install(repo)
        changes = {"owner": {"from": {"organization": self.shapes.user(old_owner)}}}
        self.announce("repository", "transferred", repo, changes=changes)

    @act
    def make_private(self, repo):
        repo.private = True
        self.announce("repository", "privatized", repo)

    @act
    def make_public(self, repo):
        repo.private, repo.updated_at = False, self.now()
        self.announce("repository", "publicized", repo)
