"""`triagebox scan`, on clones of every shape."""

import json
import os

import pytest

from app.clones.rules import codeowners
from tests.clones.clones import REPO, Project, live, python_tests, renamed, scanned
from tests.harness import run

A = "tests/test_a.py"


def scan(folder, *options, **more):
    return run("scan", folder, "--repo", REPO, "--json", *options, **more)


def counts(result):
    return [json.loads(result.stdout)[name] for name in ("files", "tests", "owner_rules")]


def test_it_counts_what_is_committed(project):
    owners = {".github/CODEOWNERS": "* @example/all\n/tests/ @example/qa\n", "CODEOWNERS": "* @example/old\n"}
    project.commit(
        {A: python_tests("a", "b"), "test/parallel/test-x.js": "", "tests/conftest.py": "", **owners}
    )
    (project.folder / "tests/test_untracked.py").write_text(python_tests("c"))
    result = scan(project.folder)
    assert (result.exit_code, counts(result), result.stderr) == (0, [5, 3, 2], "")
    assert run("scan", project.folder, "--repo", REPO).stdout == f"{REPO}: 5 files, 3 tests, 2 owner rules.\n"


def test_a_bare_clone_a_worktree_and_a_subfolder_give_the_same(project):
    project.commit({A: python_tests("a"), "src/a.py": ""})
    project.git("worktree", "add", "--detach", "../linked")
    folders = [project.clone("bare", "--bare").folder, project.clone("shared", "--shared").folder]
    for folder in (
        *folders,
        project.folder.parent / "linked",
        project.folder / "src",
        project.folder / ".git",
    ):
        assert counts(scan(folder)) == [2, 1, 0]


def test_a_clone_with_longer_ids_and_its_own_name_for_the_branch(tmp_path):
    project = Project(tmp_path / "project", "--object-format=sha256", "-b", "stable")
    project.commit({A: python_tests("a")})
    assert json.loads(scan(project.folder).stdout)["branch"] == "stable"


def test_an_empty_clone_has_nothing(project):
    result = scan(project.folder)
    assert (result.exit_code, counts(result), result.stderr) == (
        0,
        [0, 0, 0],
        "The clone has no commit yet.\n",
    )


def test_wrong_use_is_named_and_adds_no_repository(project, tmp_path):
    project.commit({A: ""})
    for folder in (tmp_path / "plain", project.folder / "untracked"):
        folder.mkdir()
    for result, cause in [
        (scan(tmp_path / "missing"), "is not a folder"),
        (scan(project.folder / A), "is not a folder"),
        (scan(tmp_path / "plain"), "is not a git clone"),
        (scan(project.folder / "untracked"), "nor a committed folder"),
        (scan(project.folder, env={"PATH": str(tmp_path / "plain")}), "`git` is not on the PATH"),
        (run("scan", project.folder, "--repo", "widgets"), "OWNER/NAME"),
    ]:
        assert (result.exit_code, result.stdout) == (2, "")
        assert cause in result.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("lost", "said"), [(f":{A}", "Could not read 1 test file"), ("^{tree}", "cannot be read")]
)
def test_a_damaged_clone_exits_with_1(project, lost, said):
    project.commit({A: python_tests("a")})
    name = project.git("rev-parse", f"HEAD{lost}")
    (project.folder / ".git/objects" / name[:2] / name[2:]).unlink()
    result = scan(project.folder)
    assert result.exit_code == 1
    assert said in result.stderr


def test_odd_names_and_encodings_are_read(quick_box, project):
    text = python_tests("größe")
    project.commit(
        {
            "tests/test_登录 1.py": text,
            os.fsdecode(b"tests/test_\xff\n.py"): text.encode("cp1252"),
            "tests/test_bom.py": text.replace("\n", "\r\n").encode("utf-8-sig"),
            "tests/test_wide.py": text.encode("utf-16"),
        }
    )
    scanned(quick_box, project)
    stems = ("%FF%0A", "bom", "wide", "登录 1")
    assert live(quick_box)[1::2] == [f"tests/test_{stem}.py::test_größe" for stem in stems]


def test_links_and_submodules_are_not_followed(quick_box, project, tmp_path):
    (tmp_path / "outside.py").write_text(python_tests("outside"))
    (project.folder / "test_link.py").symlink_to(tmp_path / "outside.py")
    first = project.commit({})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{first},tests/test_module.py")
    project.git("commit", "-m", "Add a submodule")
    assert scanned(quick_box, project).scan.files == 0


def test_nothing_that_the_clone_or_the_environment_names_is_run(quick_box, project, tmp_path, monkeypatch):
    ran, program = tmp_path / "ran", tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    text = python_tests("a", "b", "c")
    project.commit(
        {"tests/test_old.py": text, "tests/test_lost.py": "x", ".gitattributes": "* filter=x diff=x\n"}
    )
    project.commit(
        {"tests/test_old.py": None, A: f"{text}# Moved\n", "conftest.py": f"open({str(ran)!r}, 'w')"}
    )
    project.git("replace", f"HEAD:{A}", "HEAD:conftest.py")
    lost = project.git("rev-parse", "HEAD:tests/test_lost.py")
    (project.folder / ".git/objects" / lost[:2] / lost[2:]).unlink()
    for hook in ("reference-transaction", "post-checkout", "post-index-change", "pre-auto-gc"):
        (project.folder / ".git/hooks").mkdir(exist_ok=True)
        (project.folder / ".git/hooks" / hook).symlink_to(program)
    programs = "core.fsmonitor core.pager core.sshCommand filter.x.smudge filter.x.clean diff.x.textconv"
    programs += " diff.external gpg.program remote.origin.uploadpack"
    settings = {"log.showSignature": "true", "remote.origin.promisor": "true", "remote.origin.url": tmp_path}
    for key, value in (dict.fromkeys(programs.split(), program) | settings).items():
        project.git("config", key, value)
    for name, value in {"GIT_DIR": tmp_path, "GIT_EXTERNAL_DIFF": program, "GIT_TRACE": ran}.items():
        monkeypatch.setenv(name, str(value))
    before = {path: path.stat().st_mtime_ns for path in project.folder.rglob("*")}

    assert scanned(quick_box, project).unread == ["tests/test_lost.py"]
    assert renamed(quick_box)["tests/test_old.py::test_a"] == f"{A}::test_a"
    assert not ran.exists()
    assert {path: path.stat().st_mtime_ns for path in project.folder.rglob("*")} == before


def test_only_valid_owner_rules_count():
    text = (
        "# A comment\n\n* @example/all\n  docs/a\\ b.md dev@example.org @example # Why\n/generated/\n"
        "!kept @example\n[a-z].py @example\n\\#hash @example\n*.js example\n[Section]\n"
    )
    assert [(rule.line, rule.pattern, len(rule.owners)) for rule in codeowners.rules(text)] == [
        (3, "*", 1),
        (4, "docs/a\\ b.md", 2),
        (5, "/generated/", 0),
    ]
