"""The default branch's tree on GitHub, alone and beside a clone."""

import pytest

from app.clones import queries
from app.sync import enrolment, status, trees
from tests.clones.clones import (
    REPO,
    Project,
    java_tests,
    live,
    python_tests,
    removed,
    renamed,
    scanned,
    under,
)
from tests.fake_github.driving import installed, reconcile, repository_of
from tests.fake_github.model import Commit

A, B, C = (f"tests/test_{name}.py" for name in "abc")


def last(box, repo):
    with box.store.read() as connection:
        return queries.last_scan(connection, repository_of(box, repo).id)


def described(box, repo):
    with box.store.read() as connection:
        return status.describe(connection, repository_of(box, repo), box.clock())


@pytest.fixture
def mirrored(github, quick_hub, tmp_path):
    """A repository on GitHub, a clone of it, and a function that commits to the clone and pushes."""
    repo, project = installed(github, quick_hub), Project(tmp_path / "project")

    def push(files):
        project.at = github.now()
        sha, made = project.commit(files), repo.commits[github.push(repo, files)]
        repo.commits[sha], repo.heads["main"] = Commit(sha, made.parent, made.at, made.files), sha
        quick_hub.work()

    return repo, project, push


def test_the_tree_is_read_on_install_and_after_a_push_to_the_default_branch(github, hub):
    repo = github.add_repository()
    repo.modes |= {"tests/test_link.py": "120000", "tests/test_module.py": "160000"}
    github.push(
        repo, {A: "a", "tests/conftest.py": "", "CODEOWNERS": "* @example\n", **dict.fromkeys(repo.modes, "")}
    )
    github.install(repo)
    hub.work()
    found = last(hub, repo)
    assert (found.source, found.commit, found.files, found.tests, found.owner_rules) == (
        "tree",
        repo.heads["main"],
        3,
        1,
        1,
    )
    assert [entry.is_test for entry in under(hub, "tests/conftest.py")] == [False]

    github.push(repo, {C: "c"}, branch="feature")
    commit = github.push(repo, {A: None, B: "b"})
    hub.work()
    assert (live(hub), removed(hub)) == ([B], {A: commit})


def test_a_token_reads_it_with_the_sync_and_an_unchanged_branch_costs_nothing(github, reader):
    repo = github.add_repository()
    github.push(repo, {A: "a"})
    enrolment.work_off(reader.context, enrolment.enrol(reader.context, REPO), lambda _: None, wait=False)
    assert live(reader) == [A]
    github.exchanges.clear()
    reconcile(reader)
    assert [response.status for request, response in github.exchanges if "/git/" in request.path] == [304]
    github.push(repo, {B: "b"})
    reconcile(reader)
    assert live(reader) == [A, B]


def test_new_patterns_have_the_tree_read_again(github, quick_hub):
    repo = installed(github, quick_hub)
    github.push(repo, {"checks/ports.sh": ""})
    quick_hub.work()
    github.push(repo, {".github/triagebox.yml": "tests: {patterns: [checks/]}"})
    quick_hub.work()
    assert [entry.is_test for entry in under(quick_hub, "checks/ports.sh")] == [True]
    github.push(repo, {".github/triagebox.yml": None})
    quick_hub.work()
    assert under(quick_hub, "checks/ports.sh") == []


def test_an_empty_repository_and_a_missing_permission_fail_no_sync(github, quick_hub):
    repo = installed(github, quick_hub)
    assert (last(quick_hub, repo), described(quick_hub, repo)["errors"]) == (None, [])
    del repo.installation.permissions["contents"]
    github.push(repo, {A: "a"})
    reconcile(quick_hub)
    assert "Contents: read" in described(quick_hub, repo)["left_out"]["files"]
    assert described(quick_hub, repo)["errors"] == []
    repo.installation.permissions["contents"] = "read"
    reconcile(quick_hub)
    assert (live(quick_hub), described(quick_hub, repo)["left_out"]) == ([A], {})


@pytest.mark.parametrize("fault", [{"status": 429, "headers": {"Retry-After": "60"}}, {"status": 502}])
@pytest.mark.parametrize("request_", ["/git/trees/", "/compare/"])
def test_a_rate_limit_or_an_outage_only_delays_it(github, quick_hub, fault, request_):
    repo = installed(github, quick_hub)
    github.push(repo, {A: python_tests("bind")})
    quick_hub.work()
    github.fail("GET", request_, **fault)
    github.push(repo, {A: None, B: python_tests("bind") + "# Moved"})
    quick_hub.work()
    assert live(quick_hub) == [A]
    quick_hub.clock.advance(minutes=2)
    quick_hub.work()
    assert renamed(quick_hub) == {A: B}


def test_a_tree_that_is_cut_short_is_read_by_folder_or_else_removes_nothing(github, quick_hub, monkeypatch):
    github.max_tree_size, repo = 4, installed(github, quick_hub)
    paths = [f"{folder}/test_{n}.py" for folder in "abc" for n in range(3)]
    github.push(repo, {path: path for path in paths})
    quick_hub.work()
    assert live(quick_hub) == paths
    monkeypatch.setattr(trees, "MAX_REQUESTS", 3)
    github.push(repo, {paths[0]: None})
    quick_hub.work()
    assert (live(quick_hub), last(quick_hub, repo).is_whole) == (paths, False)


def test_a_tree_or_comparison_on_which_github_gives_up_is_done_without(github, quick_hub):
    repo = installed(github, quick_hub)
    github.push(repo, {A: "a", B: "b"})
    quick_hub.work()
    commit = github.push(repo, {A: None})
    github.fail("GET", f"/git/trees/{commit}", times=2)
    github.fail("GET", "/compare/", times=99)
    for _ in range(3):
        reconcile(quick_hub)
    assert (live(quick_hub), removed(quick_hub)) == ([B], {A: None})
    assert "recursive" not in github.requests(f"/git/trees/{commit}")[-1].query


def test_moves_past_the_end_of_a_comparison_are_told_by_equal_content_or_left_open(github, quick_hub):
    github.max_compared_files, repo = 0, installed(github, quick_hub)
    github.push(repo, {A: "a", B: "b", C: "c"})
    quick_hub.work()
    github.push(repo, {A: None, B: None, C: None, "new/test_x.py": "a", "new/test_b.py": "edited"})
    quick_hub.work()
    assert (renamed(quick_hub), removed(quick_hub)) == ({A: "new/test_x.py"}, {C: None})


def test_a_renamed_default_branch_is_read_before_its_name_is_known(github, quick_hub):
    repo = installed(github, quick_hub)
    github.push(repo, {A: "a"})
    repo.default_branch, repo.heads = "trunk", {"trunk": repo.heads["main"]}
    quick_hub.work()
    assert live(quick_hub) == [A]


def test_the_tree_moves_and_removes_files_with_their_tests_but_no_test_within_one(quick_hub, mirrored):
    _, project, push = mirrored
    old, new = "src/test/java/a/OldTest.java", "src/test/java/b/NewTest.java"
    rust = "#[test]\nfn drains() {}\n"
    push(
        {
            A: python_tests("bind", "close"),
            B: python_tests("listen"),
            old: java_tests("a", "OldTest", "x"),
            "q.rs": rust,
        }
    )
    scanned(quick_hub, project)
    push({A: python_tests("bind"), B: None, old: None, new: java_tests("b", "NewTest", "x")})
    assert set(removed(quick_hub)) == {B, f"{B}::test_listen"}
    assert renamed(quick_hub) == {old: new, "a.OldTest": "b.NewTest", "a.OldTest.x": "b.NewTest.x"}
    assert {f"{A}::test_close", "q::drains"} <= set(live(quick_hub))

    push({B: python_tests("listen")})
    assert removed(quick_hub) == {}
    scanned(quick_hub, project)
    assert list(removed(quick_hub)) == [f"{A}::test_close"]
    assert renamed(quick_hub)["a.OldTest.x"] == "b.NewTest.x"


def test_the_tree_does_not_overrule_what_the_clone_saw_in_a_file(quick_hub, mirrored):
    _, project, push = mirrored
    push({"src/ab_test.py": "def assign(): ...\n", "wick/export_test.go": "package wick\n"})
    scanned(quick_hub, project)
    push({"README": "Later"})
    assert live(quick_hub) == []


@pytest.mark.parametrize("has_own_commit", [False, True])
def test_a_clone_that_is_behind_the_tree_tells_only_what_files_hold(quick_hub, mirrored, has_own_commit):
    _, project, push = mirrored
    push({A: python_tests("bind"), B: python_tests("close")})
    behind = project.clone("behind")
    push({B: None, C: python_tests("listen", "accept", "refuse")})
    if has_own_commit:
        behind.at = "2030-01-01T00:00:00Z"
        behind.commit({"README": "Later"})
    scanned(quick_hub, behind)
    quick_hub.work()
    assert (live(quick_hub), list(removed(quick_hub))) == ([A, f"{A}::test_bind", C], [B])


def test_a_test_that_is_not_pushed_yet_is_not_removed(github, quick_hub, mirrored):
    repo, project, push = mirrored
    push({A: python_tests("bind")})
    project.commit({B: python_tests("draft")})
    scanned(quick_hub, project)
    github.push(repo, {"README": "Later"})
    quick_hub.work()
    assert (B in live(quick_hub), removed(quick_hub)) == (True, {})
