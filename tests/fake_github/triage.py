"""Labels, milestones and assignees.

As on GitHub, renaming or deleting a label or milestone changes no issue's time of update and adds no event,
and past events keep the name of their day, without an id.
"""

from tests.fake_github.model import MAINTAINER, Milestone
from tests.fake_github.people import act


class Triage:
    """The part of `FakeGitHub` that is about sorting issues."""

    @act
    def create_label(self, repo, name, by=MAINTAINER):
        repo.labels.append(name)
        repo.label_ids[name] = self.new_id()
        self.announce("label", "created", repo, by, label=self.shapes.label(repo, name))

    @act
    def rename_label(self, repo, old, new, by=MAINTAINER):
        repo.label_ids[new] = self.shapes.label(repo, old)["id"]
        for bearer in (repo, *repo.issues.values()):
            bearer.labels[:] = [new if name == old else name for name in bearer.labels]
        changes = {"name": {"from": old}}
        self.announce("label", "edited", repo, by, label=self.shapes.label(repo, new), changes=changes)

    @act
    def delete_label(self, repo, name, by=MAINTAINER):
        for bearer in (repo, *repo.issues.values()):
            bearer.labels[:] = [other for other in bearer.labels if other != name]
        self.announce("label", "deleted", repo, by, label=self.shapes.label(repo, name))

    @act
    def label(self, issue, name, by=MAINTAINER):
        if issue.repo.label(name) is None:
            self.create_label(issue.repo, name, by)
        if (name := issue.repo.label(name)) not in issue.labels:
            issue.labels.append(name)
            self._labelled(issue, "labeled", name, by)

    @act
    def unlabel(self, issue, name, by=MAINTAINER):
        issue.labels.remove(name := issue.repo.label(name))
        self._labelled(issue, "unlabeled", name, by)

    def _labelled(self, issue, action, name, by):
        issue.events.append(self.shapes.event(issue, action, by, label={"name": name, "color": "ededed"}))
        self._changed(issue, action, by, label=self.shapes.label(issue.repo, name))

    @act
    def set_milestone(self, issue, title, by=MAINTAINER):
        """Put an issue into the milestone of this title, or with None into none. Returns the milestone."""
        repo, former = issue.repo, issue.milestone
        if title and title not in (each.title for each in repo.milestones):
            repo.milestones.append(Milestone(self.new_id(), repo, title, self.now()))
            self.announce(
                "milestone", "created", repo, by, milestone=self.shapes.milestone(repo.milestones[-1])
            )
        issue.milestone = next((each for each in repo.milestones if each.title == title), None)
        for action, milestone in (("demilestoned", former), ("milestoned", issue.milestone)):
            if milestone:
                issue.events.append(
                    self.shapes.event(issue, action, by, milestone={"title": milestone.title})
                )
                self._changed(issue, action, by, milestone=self.shapes.milestone(milestone))
        return issue.milestone

    @act
    def rename_milestone(self, milestone, title, by=MAINTAINER):
        changes, milestone.title = {"title": {"from": milestone.title}}, title
        shown = self.shapes.milestone(milestone)
        self.announce("milestone", "edited", milestone.repo, by, milestone=shown, changes=changes)

    @act
    def delete_milestone(self, milestone, by=MAINTAINER):
        milestone.repo.milestones.remove(milestone)
        for issue in milestone.repo.issues.values():
            issue.milestone = None if issue.milestone is milestone else issue.milestone
        self.announce("milestone", "deleted", milestone.repo, by, milestone=self.shapes.milestone(milestone))

    @act
    def assign(self, issue, login, by=MAINTAINER, *, remove=False):
        (issue.assignees.remove if remove else issue.assignees.append)(login)
        action, assignee = "unassigned" if remove else "assigned", self.shapes.user(login)
        issue.events.append(
            self.shapes.event(issue, action, login, assignee=assignee, assigner=self.shapes.user(by))
        )
        self._changed(issue, action, by, assignee=assignee)
