"""Real clones for tests, and what a Box knows of them."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import count

from app.clones import git, queries, scan
from app.clones.rules.entries import key_of
from app.flakes.ci_results import repository_named

REPO = "example-org/widgets"
_hours = count()


def python_tests(*names):
    """A module whose tests each have a body of their own."""
    return "".join(function(name) for name in names)


def function(name, like=None):
    topic = like or name
    return f"def test_{name}():\n    {topic} = make_{topic}('{topic * 9}')\n    assert {topic}.is_ready()\n\n"


def java_tests(package, name, *methods):
    bodies = (
        f'  @Test\n  void {m}() {{\n    assertReady(make("{m * 9}"), {m}Limit);\n  }}\n' for m in methods
    )
    return f"package {package};\n\nclass {name} {{\n{''.join(bodies)}}}\n"


class Project:
    """A folder under git. Each commit is an hour after the last, unless `at` is set."""

    def __init__(self, folder, *options):
        self.folder, self.at = folder, None
        if not folder.exists():
            folder.mkdir()
            self.git("init", "-b", "main", *options)

    def git(self, *arguments):
        at = self.at or (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=next(_hours))).isoformat()
        person = {"NAME": "Example", "EMAIL": "dev@example.org", "DATE": at}
        variables = {f"GIT_{role}_{key}": person[key] for role in ("AUTHOR", "COMMITTER") for key in person}
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], **variables},
            capture_output=True,
            check=True,
        )
        return done.stdout.decode().strip()

    def commit(self, files):
        """`files` is from a path to its content, or to None to delete it. Returns the commit."""
        for name, content in files.items():
            path = self.folder / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Change some files")
        return self.git("rev-parse", "HEAD")

    def clone(self, name, *options):
        self.git("clone", *options, self.folder.as_uri(), self.folder.parent / name)
        return Project(self.folder.parent / name)


def scanned(box, project, **options):
    with git.opened(project.folder) as clone:
        return scan.scan(box.context, repository_named(box.context, REPO), clone, **options)


def entries(box):
    """All that is stored, by name."""
    repository = repository_named(box.context, REPO)
    with box.store.read() as connection:
        stored = queries.every(connection, repository.id).values()
    assert len({(entry.file, entry.name) for entry in stored}) == len(stored)
    return {entry.name: entry for entry in stored}


def live(box):
    return sorted(name for name, entry in entries(box).items() if entry.is_test and not entry.removed_at)


def removed(box):
    """From each removed name to the commit that did it."""
    return {name: entry.removed_in for name, entry in entries(box).items() if entry.removed_at}


def renamed(box):
    """From each former name to the present one."""
    return {old: name for name, entry in entries(box).items() for old in entry.former_names}


def under(box, name):
    """What the catalogue is given for a name's key."""
    repository = repository_named(box.context, REPO)
    with box.store.read() as connection:
        return queries.with_keys(connection, repository.id, [key_of(name)])
