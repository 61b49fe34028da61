"""The fake's objects as GitHub's JSON, with every field that its OpenAPI description requires."""

import zlib
from urllib.parse import quote

_USER_LINKS = (
    "avatar followers following gists starred subscriptions organizations repos events received_events"
)
_REPOSITORY_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors "
    "deployments downloads events forks git_commits git_refs git_tags git issue_comment issue_events issues "
    "keys labels languages merges milestones notifications pulls releases ssh stargazers statuses "
    "subscribers subscription tags teams trees clone hooks svn"
)
_REPOSITORY_COUNTS = (
    "forks forks_count stargazers_count watchers watchers_count size open_issues open_issues_count "
    "subscribers_count network_count"
)
_REPOSITORY_SWITCHES = "fork has_projects has_wiki has_pages has_discussions archived disabled"
_PULL_LINKS = "diff patch commits review_comments review_comment comments statuses"
_PULL_RELATIONS = "comments commits statuses html issue review_comments review_comment self"


def number_of(name):
    """An id that follows from a name."""
    return zlib.crc32(name.encode())


def links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _relations(url, names):
    return {name: {"href": url} for name in names.split()}


class Shapes:
    """Every URL is the fake's own, so a client that follows one stays on loopback."""

    def __init__(self, github):
        self._github = github

    def api(self, repo):
        return f"{self._github.api_url}/repos/{repo.name}"

    def web(self, repo):
        return f"{self._github.url}/{repo.name}"

    def user(self, login):
        url = f"{self._github.api_url}/users/{quote(login)}"
        return links(url, _USER_LINKS) | {
            "login": login,
            "id": number_of(login),
            "node_id": f"U_{number_of(login)}",
            "gravatar_id": "",
            "url": url,
            "html_url": f"{self._github.url}/{quote(login)}",
            "type": "Bot" if login.endswith("[bot]") else "User",
            "site_admin": False,
        }

    def app(self):
        github = self._github
        return {
            "id": github.app_id,
            "node_id": f"A_{github.app_id}",
            "slug": github.slug,
            "name": github.slug,
            "client_id": github.client_id,
            "owner": self.user("example-org"),
            "description": None,
            "external_url": "https://triagebox.example.org",
            "html_url": f"{github.url}/apps/{github.slug}",
            "created_at": github.created_at,
            "updated_at": github.created_at,
            "permissions": dict(github.permissions),
            "events": list(github.events),
        }

    def installation(self, installation):
        github = self._github
        url = f"{github.api_url}/app/installations/{installation.id}"
        return links(url, "access_tokens repositories html") | {
            "id": installation.id,
            "account": self.user(installation.account),
            "repository_selection": "selected",
            "app_id": github.app_id,
            "app_slug": github.slug,
            "target_id": number_of(installation.account),
            "target_type": "Organization",
            "permissions": dict(installation.permissions),
            "events": list(github.events),
            "created_at": github.created_at,
            "updated_at": github.created_at,
            "single_file_name": None,
            "suspended_by": None,
            "suspended_at": github.now() if installation.suspended else None,
        }

    def brief(self, repo):
        """A repository as the installation events list it."""
        names = {"name": repo.name.split("/")[1], "full_name": repo.name}
        return {"id": repo.id, "node_id": f"R_{repo.id}", **names, "private": repo.private}

    def repository(self, repo):
        return {
            **self.brief(repo),
            **links(self.api(repo), _REPOSITORY_LINKS),
            **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
            **dict.fromkeys(_REPOSITORY_SWITCHES.split(), False),
            **dict.fromkeys(["description", "mirror_url", "homepage", "language", "license"]),
            **dict.fromkeys(["created_at", "pushed_at"], repo.created_at),
            "updated_at": self._github.now() if repo.former_names else repo.updated_at or repo.created_at,
            "owner": self.user(repo.owner),
            "url": self.api(repo),
            "html_url": self.web(repo),
            "default_branch": repo.default_branch,
            "has_issues": True,
        }

    def label(self, repo, name):
        return {
            "id": (label_id := repo.label_ids.get(name, number_of(name))),
            "node_id": f"LA_{label_id}",
            "url": f"{self.api(repo)}/labels/{quote(name, safe='')}",
            "name": name,
            "color": "ededed",
            "default": False,
            **dict.fromkeys(["description", "archived_at", "archived_by"]),
        }

    def milestone(self, milestone):
        url = f"{self.api(milestone.repo)}/milestones/{milestone.id}"
        return links(url, "html labels") | {
            "url": url,
            "id": milestone.id,
            "node_id": f"MI_{milestone.id}",
            "number": milestone.id,
            "state": "open",
            "title": milestone.title,
            **dict.fromkeys(["description", "creator", "closed_at", "due_on"]),
            **dict.fromkeys(["open_issues", "closed_issues"], 0),
            **dict.fromkeys(["created_at", "updated_at"], milestone.created_at),
        }

    def _written(self, thing, repo):
        """What issues, pull requests and comments share."""
        return {
            "id": thing.id,
            "user": self.user(thing.author),
            "author_association": "COLLABORATOR" if thing.author in repo.roles else "NONE",
            "body": thing.body,
            "created_at": thing.created_at,
            "updated_at": thing.updated_at,
        }

    def page_of(self, issue):
        return f"{self.web(issue.repo)}/{'pull' if issue.pull else 'issues'}/{issue.number}"

    def _thread(self, issue):
        return self._written(issue, issue.repo) | {
            "node_id": f"{'PR' if issue.pull else 'I'}_{issue.id}",
            "html_url": self.page_of(issue),
            "number": issue.number,
            "title": issue.title,
            "state": issue.state,
            "labels": [self.label(issue.repo, name) for name in issue.labels],
            "assignee": next(map(self.user, issue.assignees), None),
            "assignees": list(map(self.user, issue.assignees)),
            "milestone": issue.milestone and self.milestone(issue.milestone),
            "locked": False,
            "comments": len(issue.comments),
            "closed_at": issue.closed_at,
        }

    def issue(self, issue):
        url = f"{self.api(issue.repo)}/issues/{issue.number}"
        shown = self._thread(issue) | links(url, "labels comments events")
        shown |= {"url": url, "repository_url": self.api(issue.repo), "state_reason": issue.state_reason}
        shown["closed_by"] = issue.closed_by and self.user(issue.closed_by)
        if issue.pull:
            pull = f"{self.api(issue.repo)}/pulls/{issue.number}"
            shown["pull_request"] = links(pull, "diff patch") | {"url": pull, "html_url": self.page_of(issue)}
            shown["pull_request"]["merged_at"] = issue.pull.merged_at
        return shown

    def _side(self, repo, owner, branch, sha):
        own = self.repository(repo) if owner == repo.owner else None
        return {
            "label": f"{owner}:{branch}",
            "ref": branch,
            "sha": sha,
            "user": self.user(owner),
            "repo": own,
        }

    def pull(self, issue):
        repo, pull = issue.repo, issue.pull
        url = f"{self.api(repo)}/pulls/{issue.number}"
        return {
            **self._thread(issue),
            **links(url, _PULL_LINKS),
            **dict.fromkeys(["commits", "additions", "deletions", "changed_files"], 1),
            "url": url,
            "issue_url": f"{self.api(repo)}/issues/{issue.number}",
            "_links": _relations(url, _PULL_RELATIONS),
            "head": self._side(repo, pull.fork_owner or repo.owner, pull.branch, pull.sha),
            "base": self._side(repo, repo.owner, pull.base, "b" * 40),
            "merged": pull.merged_at is not None,
            "merged_at": pull.merged_at,
            "merged_by": pull.merged_at and self.user(issue.closed_by),
            "merge_commit_sha": pull.merge_commit or "f" * 40,
            "mergeable": None,
            "mergeable_state": "unknown",
            "auto_merge": None,
            "maintainer_can_modify": False,
            "review_comments": len(issue.review_comments),
        }

    def comment(self, comment):
        issue, api = comment.issue, self.api(comment.issue.repo)
        shown = self._written(comment, issue.repo) | {"node_id": f"IC_{comment.id}"}
        if comment.path is None:
            return shown | {
                "url": f"{api}/issues/comments/{comment.id}",
                "html_url": f"{self.page_of(issue)}#issuecomment-{comment.id}",
                "issue_url": f"{api}/issues/{issue.number}",
                "performed_via_github_app": self.app() if comment.author == self._github.bot else None,
            }
        return shown | {
            "url": f"{api}/pulls/comments/{comment.id}",
            "html_url": f"{self.page_of(issue)}#discussion_r{comment.id}",
            "pull_request_url": f"{api}/pulls/{issue.number}",
            "pull_request_review_id": None,
            "path": comment.path,
            "diff_hunk": "@@ -1 +1 @@",
            "commit_id": issue.pull.sha,
            "original_commit_id": issue.pull.sha,
            "_links": _relations(api, "self html pull_request"),
        }

    def event(self, issue, kind, actor, **details):
        event_id = self._github.new_id()
        return {
            "id": event_id,
            "node_id": f"E_{event_id}",
            "url": f"{self.api(issue.repo)}/issues/events/{event_id}",
            "actor": self.user(actor),
            "event": kind,
            "created_at": self._github.now(),
            **dict.fromkeys(["commit_id", "commit_url", "performed_via_github_app"]),
            **details,
        }

    def run(self, run):
        url, repo = f"{self.api(run.repo)}/actions/runs/{run.id}", self.repository(run.repo)
        fork_owner = run.pull and run.pull.pull.fork_owner
        fork = {"id": repo["id"] + 10**9, "full_name": f"{fork_owner}/{repo['name']}"}
        # GitHub names each open pull request of the branch, whichever began the run, but none from a fork.
        named = [
            self._pull_in_brief(issue)
            for issue in run.repo.present()
            if issue.pull and issue.pull.branch == run.branch and issue.state == "open"
            if not (fork_owner or issue.pull.fork_owner)
        ]
        is_dynamic = run.event == "dynamic"
        path = "dynamic/github-code-scanning/{}" if is_dynamic else ".github/workflows/{}.yml"
        return links(url, "jobs logs check_suite artifacts cancel rerun workflow") | {
            "id": run.id,
            "node_id": f"WFR_{run.id}",
            "name": run.workflow,
            "display_title": run.title or run.workflow,
            "path": path.format(run.workflow.lower()),
            "workflow_id": number_of(run.workflow),
            "head_branch": run.branch,
            "head_sha": run.sha,
            "head_commit": None,
            "run_number": run.id,
            "run_attempt": run.attempt,
            "event": run.event,
            "status": "completed" if run.conclusion else run.status,
            "conclusion": run.conclusion,
            "url": url,
            "html_url": f"{self.web(run.repo)}/actions/runs/{run.id}",
            "pull_requests": named,
            "created_at": run.created_at,
            "run_started_at": run.started_at,
            "updated_at": run.updated_at,
            "repository": repo,
            "head_repository": repo | fork | {"owner": self.user(fork_owner)} if fork_owner else repo,
        }

    def _pull_in_brief(self, issue):
        repo = {"id": issue.repo.id, "url": self.api(issue.repo), "name": issue.repo.name.split("/")[1]}
        return {
            "id": issue.id,
            "number": issue.number,
            "url": f"{repo['url']}/pulls/{issue.number}",
            "head": {"ref": issue.pull.branch, "sha": issue.pull.sha, "repo": repo},
            "base": {"ref": issue.pull.base, "sha": "b" * 40, "repo": repo},
        }
