"""CODEOWNERS against another library, and what real clones say of commits and release branches."""

import codeowners as library
import pytest

from app.clones import queries
from app.clones.rules import codeowners
from app.flakes.ci_results import repository_named
from app.operations import forgetting
from tests.clones.clones import REPO, python_tests, scanned
from tests.examples import opened
from tests.flakes.example_runs import only

# The patterns of GitHub's "About code owners", in its order.
DOCUMENTED = """\
# A comment.
*       @global-owner1 @global-owner2
*.js    @js-owner #An inline comment.
*.go docs@example.com
*.txt @octo-org/octocats
/build/logs/ @doctocat
docs/*  docs@example.com
apps/ @octocat
/docs/ @doctocat
/scripts/ @doctocat @octocat
**/logs @octocat
/apps/ @octocat
/apps/github
/apps/ @octocat
/apps/github @doctocat
"""
FOLDERS = [
    "",
    "build/",
    "build/logs/",
    "build/logs/old/",
    "docs/",
    "docs/build-app/",
    "apps/",
    "apps/github/",
]
FOLDERS += [
    "apps/githubs/",
    "src/apps/",
    "src/docs/",
    "scripts/",
    "scripts/logs/",
    "deeply/nested/logs/",
    "Docs/",
]
PATHS = [folder + name for folder in FOLDERS for name in ("a.md", "a.js", "a.JS", "main.go", "notes.txt")]
LINES = DOCUMENTED.splitlines()
FILE = "tests/test_gears.py"


def owners(text, path):
    rule = codeowners.Matcher(codeowners.rules(text)).rule_for(path)
    return list(rule.owners) if rule else []


@pytest.mark.parametrize("text", [*LINES, *("\n".join(LINES[:n]) for n in range(3, len(LINES) + 1))])
def test_owners_agree_with_a_library_on_githubs_examples(text):
    theirs = library.CodeOwners(text)
    assert {path: owners(text, path) for path in PATHS} == {
        p: [name for _, name in theirs.of(p)] for p in PATHS
    }


def test_the_last_line_wins_among_thousands():
    text = (
        "* @all\n" + "".join(f"/area{n}/ @team{n}\n" for n in range(3000)) + "/area7/deep/\n/area9/a\\ b @c\n"
    )
    found = [owners(text, path) for path in ("x", "area7/a", "area2999/a", "area7/deep/a", "area9/a b")]
    assert found == [["@all"], ["@team7"], ["@team2999"], [], ["@c"]]


def change(project, author, message="Change the gears", files=None):
    project.commit(
        files or {FILE: python_tests("turn") + f"# {project.git('rev-list', '--all', '--count')}\n"}
    )
    project.git("commit", "--amend", "--author", author, "-m", message)
    return project.git("rev-parse", "HEAD")


def told(box):
    return [(each["name"], each["reason"].partition(",")[0]) for each in only(box)["owners"]]


def test_a_scan_gives_the_owners_and_the_people_who_changed_the_file(box, project):
    box.take(opened(1, 0, "test_turn is flaky"))
    change(
        project,
        "Sweeper <s@example.org>",
        files={FILE: python_tests("turn"), **{f"src/{n}": "" for n in range(60)}},
    )
    mailmap = "Example Ann <ann@example.org> <ann@old.example.org>\n"
    project.commit(
        {".github/CODEOWNERS": "* @example/all\n/tests/ @example/qa-ci @example-bot\n", ".mailmap": mailmap}
    )
    for author in (
        "ann <ann@old.example.org>",
        "Example Ann <ann@example.org>",
        "B <7+example-ben@users.noreply.github.com>",
    ):
        change(project, author)
    change(project, "dependabot[bot] <1+dependabot[bot]@users.noreply.github.com>")
    scanned(box, project)
    box.take()
    expected = [
        ("@example/qa-ci", "CODEOWNERS line 2"),
        ("Example Ann", "changed its file in 2 commits"),
        ("@example-ben", "changed its file in 1 commit"),
    ]
    assert told(box) == expected
    assert box.tables_that_hold("ann@") == set()

    scanned(box, project.clone("shallow", "--depth", "1"))
    assert told(box) == expected

    forgetting.forget_person(box.context, "example-ben")
    assert told(box) == expected[:2]
    project.commit({".github/CODEOWNERS": None})
    scanned(box, project)
    assert told(box) == expected[1:2] and box.tables_that_hold("example-ben") == set()


def test_a_file_that_is_not_known_to_be_in_the_repository_has_no_owner(quick_box, project):
    quick_box.take(opened(1, 0, "Flaky test", "```\nFAILED test_other.py::test_spin - OSError: sealed\n```"))
    project.commit({FILE: python_tests("turn"), "CODEOWNERS": "* @example/all\n"})
    scanned(quick_box, project)
    quick_box.take()
    assert (only(quick_box)["file"], told(quick_box)) == ("test_other.py", [])


def test_a_release_branch_lacks_what_was_neither_picked_nor_ported(quick_box, project):
    ann = "Ann <ann@example.org>"
    project.commit({FILE: python_tests("turn")})
    project.git("branch", "2.x")
    subjects = "Pick me", "Port me by hand (#12)", "Name my hash", "Leave me out", "Pick and revert me"
    picked, _, named, left, reverted = (
        change(project, ann, each, {f"src/{n}": each}) for n, each in enumerate(subjects)
    )
    project.git("checkout", "2.x")
    project.git("cherry-pick", picked)
    change(project, ann, "[2.x] Port me by hand (#15)\n\nBackport of #12", {"src/1": "other"})
    change(project, ann, f"Other words\n\n(cherry picked from commit {named})", {"src/2": "other"})
    change(project, ann, subjects[-1], {"src/4": "other"})
    project.git("revert", "--no-edit", "HEAD")
    project.git("checkout", "main")
    scanned(quick_box, project.clone("fetched"))
    found = release(quick_box)
    assert [each.id for each in found.apart if each.copied_at is None] == [reverted[:7], left[:7]]
    assert sorted(found.named) == ["#12", "#15"]


def release(box):
    repository = repository_named(box.context, REPO)
    with box.store.read() as connection:
        return queries.release(connection, repository.id, "2.x")


@pytest.mark.parametrize("options", [[], ["-x"]])
def test_a_pick_covers_its_own_merge_but_no_namesake_and_nothing_once_reverted(quick_box, project, options):
    ann = "Ann <ann@example.org>"
    project.commit({FILE: python_tests("turn")})
    project.git("branch", "2.x")
    left = change(project, ann, "[streams] Fix the flaky test (#2)\n\nFixes #1", {"src/a": "a"})
    picked = change(project, ann, "[core] Fix the flaky test (#4)", {"src/b": "b"})
    undone = change(project, ann, "WID-1: Wait", {"src/c": "c"})
    project.git("checkout", "-b", "topic")
    inner = change(project, ann, "Oil it", {"src/d": "d"})
    project.git("checkout", "main")
    project.git("merge", "--no-ff", "-m", "Merge pull request #6 from example/topic", "topic")
    project.git("checkout", "2.x")
    project.git("cherry-pick", *options, picked, inner, undone)
    project.git("revert", "--no-edit", "HEAD")
    scanned(quick_box, project)
    lacking = {each.id: list(each.fixes) for each in release(quick_box).apart if each.copied_at is None}
    assert lacking == {left[:7]: ["#1", "#2"], undone[:7]: ["WID-1"]}


def test_people_are_followed_through_a_rename_and_machines_and_addresses_left_out(quick_box, project):
    quick_box.take(opened(1, 0, "test_turn is flaky"))
    change(project, "ann@example.org <ann@example.org>", files={"tests/test_old.py": python_tests("turn")})
    project.git("mv", "tests/test_old.py", FILE)
    project.git("commit", "--author", "Jenkins <jenkins@example.org>", "-m", "Move")
    change(project, "GitHub Action <action@github.com>")
    scanned(quick_box, project)
    quick_box.take()
    assert told(quick_box) == [("ann", "changed its file in 1 commit")]
