"""What the fake remembers. Tests may read these objects, and change them behind the webhooks' back."""

from dataclasses import dataclass, field

REPORTER, MAINTAINER = "example-reporter", "example-maintainer"
ACTIONS_BOT = "github-actions[bot]"


@dataclass(eq=False)
class Installation:
    id: int
    account: str
    permissions: dict
    suspended: bool = False
    only: "Repository | None" = None
    """Set for Actions, whose token is that of an App that every repository has."""


@dataclass(eq=False)
class Repository:
    id: int
    name: str
    created_at: str
    private: bool = False
    withheld: tuple | None = None
    """The status and message with which all of it answers."""
    updated_at: str | None = None
    default_branch: str = "main"
    installation: Installation | None = None
    former_names: set = field(default_factory=set)
    roles: dict = field(default_factory=lambda: {MAINTAINER: "maintain"})
    """From a login to read, triage, write, maintain or admin."""
    labels: list = field(default_factory=list)
    label_ids: dict = field(default_factory=dict)
    """By name. A label that is not here has an id that follows from its name."""
    milestones: list = field(default_factory=list)
    issues: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    """From a branch and a path to the file's bytes."""
    modes: dict = field(default_factory=dict)
    """Git's mode of the paths that are links or submodules."""
    commits: dict = field(default_factory=dict)
    heads: dict = field(default_factory=dict)
    """From a branch to its commit's hash."""
    runs: dict = field(default_factory=dict)
    workflows: dict = field(default_factory=dict)
    """From a workflow's name to when it was added."""
    pinned: list = field(default_factory=list)

    @property
    def owner(self):
        return self.name.split("/")[0]

    def label(self, name):
        """The label's own spelling, or None. Label names ignore case."""
        return next((known for known in self.labels if known.lower() == name.lower()), None)

    def present(self):
        return [
            issue for issue in self.issues.values() if not (issue.deleted or issue.moved_to or issue.withheld)
        ]


@dataclass(eq=False)
class Commit:
    sha: str
    parent: str | None
    at: str
    files: dict = field(repr=False)


@dataclass(eq=False)
class Milestone:
    id: int
    repo: Repository = field(repr=False)
    title: str
    created_at: str


@dataclass(eq=False)
class Pull:
    sha: str
    base: str
    branch: str
    fork_owner: str | None = None
    merged_at: str | None = None
    merge_commit: str | None = None


@dataclass(eq=False)
class Issue:
    """An issue, or a pull request if it has `pull`."""

    id: int
    repo: Repository = field(repr=False)
    number: int
    title: str
    body: str | None
    author: str
    created_at: str
    updated_at: str
    labels: list = field(default_factory=list)
    milestone: Milestone | None = None
    assignees: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    review_comments: list = field(default_factory=list)
    events: list = field(default_factory=list)
    deletions: list = field(default_factory=list)
    """When a comment was deleted, by whom, and whose it was. One's own leaves no trace."""
    pull: Pull | None = None
    closed_at: str | None = None
    closed_by: str | None = None
    state_reason: str | None = None
    closer: "Issue | str | None" = None
    """The pull request, or the commit's hash, that closed it."""
    duplicate_of: "Issue | None" = None
    moved_to: "Issue | None" = None
    deleted: bool = False
    withheld: tuple | None = None
    """The status and message with which it answers. It is in no listing then."""

    @property
    def state(self):
        return "closed" if self.closed_at else "open"

    @property
    def name(self):
        """`owner/repo#N`."""
        return f"{self.repo.name}#{self.number}"


@dataclass(eq=False)
class Comment:
    id: int
    issue: Issue = field(repr=False)
    author: str
    body: str
    created_at: str
    updated_at: str
    path: str | None = None
    """Set on a review comment."""


@dataclass(eq=False)
class Job:
    id: int
    name: str
    attempt: int
    conclusion: str | None
    log: str | None
    """None once it has expired."""
    started_at: str
    completed_at: str | None
    status: str = "completed"
    has_run: bool = True
    """False if no runner ever took it, so that it has neither steps nor a log."""


@dataclass(eq=False)
class Artifact:
    id: int
    name: str
    content: bytes
    created_at: str
    expired: bool = False


@dataclass(eq=False)
class Run:
    id: int
    repo: Repository = field(repr=False)
    workflow: str
    sha: str
    branch: str
    pull: Issue | None
    created_at: str
    started_at: str
    updated_at: str
    attempt: int = 1
    conclusion: str | None = None
    """None until it is completed."""
    event: str = "push"
    status: str = "in_progress"
    title: str | None = None
    jobs: list = field(default_factory=list)
    artifacts: list = field(default_factory=list)


@dataclass(frozen=True)
class Caller:
    """Whom a request's credential stands for: `app`, `installation`, `user`, `token` or `nobody`."""

    kind: str
    login: str | None = None
    installation: Installation | None = None
    expires_at: str | None = None


@dataclass(frozen=True)
class Write:
    """A request that changed a repository."""

    verb: str
    path: str
    """From the repository on, such as `/issues/1/labels`."""
    repo: str
    body: object
    at: str
