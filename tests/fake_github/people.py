"""What people do on GitHub. Each act sends its webhooks; the API's writes go through the same acts."""

import hashlib
import re
from functools import wraps

from tests.fake_github.model import MAINTAINER, REPORTER, Comment, Commit, Issue, Pull


def act(method):
    """Take the lock, let time pass, and send the webhooks afterwards; once only, if acts are nested."""

    @wraps(method)
    def acting(self, *arguments, **options):
        with self.busy(self.pace):
            return method(self, *arguments, **options)

    return acting


def sha_of(*parts):
    return hashlib.sha1(repr(parts).encode()).hexdigest()


class People:
    """The part of `FakeGitHub` that is about issues, pull requests and pushes."""

    def _changed(self, issue, action, by, **more):
        issue.updated_at = self.now()
        if issue.pull:
            more |= {"number": issue.number, "pull_request": self.shapes.pull(issue)}
        else:
            more["issue"] = self.shapes.issue(issue)
        self.announce("pull_request" if issue.pull else "issues", action, issue.repo, by, **more)

    def _new_issue(self, repo, title, body, by, **more):
        number, now = len(repo.issues) + 1, self.now()
        repo.issues[number] = Issue(self.new_id(), repo, number, title, body, by, now, now, **more)
        return repo.issues[number]

    @act
    def open_issue(self, repo, title="An example issue", body=None, by=REPORTER, labels=()):
        issue = self._new_issue(repo, title, body, by)
        self._changed(issue, "opened", by)
        for name in labels:
            self.label(issue, name, by)
        return issue

    @act
    def open_pull(self, repo, title="An example change", body=None, by=REPORTER, base=None, fork=False):
        mark = self.new_id()
        pull = Pull(sha_of(mark), base or repo.default_branch, f"change-{mark}", by if fork else None)
        issue = self._new_issue(repo, title, body, by, pull=pull)
        self._changed(issue, "opened", by)
        return issue

    @act
    def push_to_pull(self, issue):
        before, issue.pull.sha = issue.pull.sha, sha_of(self.new_id())
        self._changed(issue, "synchronize", issue.author, before=before, after=issue.pull.sha)

    @act
    def edit(self, issue, by=None, **texts):
        """Change the `title` or the `body`."""
        by, changes = by or issue.author, {name: {"from": getattr(issue, name)} for name in texts}
        if "title" in texts:
            rename = {"from": issue.title, "to": texts["title"]}
            issue.events.append(self.shapes.event(issue, "renamed", by, rename=rename))
        vars(issue).update(texts)
        self._changed(issue, "edited", by, changes=changes)

    @act
    def comment(self, issue, body, by=MAINTAINER, path=None):
        """With `path`, it is a review comment on that file."""
        comment = Comment(2**32 + self.new_id(), issue, by, body, self.now(), self.now(), path)
        (issue.review_comments if path else issue.comments).append(comment)
        self._commented(comment, "created", by)
        return comment

    @act
    def edit_comment(self, comment, body, by=None):
        changes = {"body": {"from": comment.body}}
        comment.body, comment.updated_at = body, self.now()
        self._commented(comment, "edited", by or comment.author, changes=changes)

    @act
    def delete_comment(self, comment, by=MAINTAINER):
        (comment.issue.review_comments if comment.path else comment.issue.comments).remove(comment)
        if by != comment.author:
            comment.issue.deletions.append((self.now(), by, comment.author))
        self._commented(comment, "deleted", by)

    def _commented(self, comment, action, by, **more):
        issue = comment.issue
        issue.updated_at = self.now()
        more |= (
            {"pull_request": self.shapes.pull(issue)} if comment.path else {"issue": self.shapes.issue(issue)}
        )
        name = "pull_request_review_comment" if comment.path else "issue_comment"
        self.announce(name, action, issue.repo, by, comment=self.shapes.comment(comment), **more)

    @act
    def close(self, issue, by=MAINTAINER, reason="completed", closer=None, duplicate_of=None):
        """`closer` is a pull request or a commit's hash. As on GitHub, only GraphQL names a pull request."""
        issue.closed_at, issue.closed_by, issue.closer, issue.duplicate_of = (
            self.now(),
            by,
            closer,
            duplicate_of,
        )
        issue.state_reason = None if issue.pull else "duplicate" if duplicate_of else reason
        commit = closer if isinstance(closer, str) else None
        issue.events.append(self.shapes.event(issue, "closed", by, commit_id=commit))
        self._changed(issue, "closed", by)

    @act
    def reopen(self, issue, by=MAINTAINER):
        issue.closed_at = issue.closed_by = issue.duplicate_of = None
        issue.state_reason = "reopened"
        issue.events.append(self.shapes.event(issue, "reopened", by))
        self._changed(issue, "reopened", by)

    @act
    def merge(self, issue, by=MAINTAINER, closes=()):
        """Merge a pull request. It closes what its description names, and `closes`, as if linked by hand."""
        repo, pull = issue.repo, issue.pull
        pull.merged_at, pull.merge_commit = self.now(), sha_of("merge", issue.id)
        issue.events.append(self.shapes.event(issue, "merged", by, commit_id=pull.merge_commit))
        self.close(issue, by)
        named = re.findall(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)", issue.body or "")
        for fixed in [*closes, *(repo.issues.get(int(number)) for number in named)]:
            if fixed and fixed.state == "open" and pull.base == repo.default_branch:
                self.close(fixed, by, closer=issue)

    @act
    def delete_issue(self, issue, by=MAINTAINER):
        issue.deleted = True
        self._changed(issue, "deleted", by)

    @act
    def transfer_issue(self, issue, to, by=MAINTAINER):
        new = issue.moved_to = self._new_issue(to, issue.title, issue.body, issue.author)
        new.created_at, new.labels = issue.created_at, [name for name in issue.labels if to.label(name)]
        show = self.shapes
        there = {"new_issue": show.issue(new), "new_repository": show.repository(to)}
        here = {"old_issue": show.issue(issue), "old_repository": show.repository(issue.repo)}
        self._changed(issue, "transferred", by, changes=there)
        self._changed(new, "opened", by, changes=here)
        return new

    @act
    def push(self, repo, files, message="Change some files", branch=None, by=MAINTAINER):
        """Commit `files`, from a path to its text, or to None to delete it. Returns the commit's hash."""
        branch, sha = branch or repo.default_branch, sha_of(self.new_id())
        commit = {
            "id": sha,
            "message": message,
            "timestamp": self.now(),
            "added": [],
            "modified": [],
            "removed": [],
        }
        commit["author"] = {"name": by, "username": by}
        for path, content in files.items():
            existed = repo.files.pop((branch, path), None) is not None
            commit["removed" if content is None else "modified" if existed else "added"].append(path)
            if content is not None:
                repo.files[branch, path] = content.encode() if isinstance(content, str) else content
        parent, repo.heads[branch] = repo.heads.get(branch), sha
        held = {path: content for (on, path), content in repo.files.items() if on == branch}
        repo.commits[sha] = Commit(sha, parent, self.now(), held)
        pushed = {"ref": f"refs/heads/{branch}", "before": parent or "0" * 40, "after": sha}
        self.announce("push", None, repo, by, **pushed, commits=[commit], head_commit=commit)
        return sha
