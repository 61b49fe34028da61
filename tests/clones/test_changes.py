"""Tests that are removed, return, move or are renamed."""

import pytest

from app.clones import history, scan
from tests.clones.clones import (
    Project,
    entries,
    function,
    java_tests,
    live,
    python_tests,
    removed,
    renamed,
    scanned,
    under,
)

A, B, C = (f"tests/test_{name}.py" for name in "abc")
JAVA = "src/test/java"


@pytest.fixture(params=["between two scans", "before the first scan"])
def begin(request, quick_box, project):
    """Commit some files, and in one of two runs scan them."""

    def commit(files):
        project.commit(files)
        if request.param == "between two scans":
            scanned(quick_box, project)

    return commit


def test_a_deleted_file_is_removed_with_its_tests_and_can_return(begin, quick_box, project):
    begin({A: python_tests("bind"), B: python_tests("close")})
    project.at = "2021-03-04T05:06:07Z"
    commit = project.commit({A: None})
    project.commit({"README": "Later"})
    scanned(quick_box, project)
    assert removed(quick_box) == {A: commit, f"{A}::test_bind": commit}
    assert [entry.removed_at for entry in under(quick_box, "test_bind")] == ["2021-03-04T05:06:07Z"]

    project.commit({A: python_tests("bind")})
    scanned(quick_box, project)
    assert removed(quick_box) == {}


def test_a_chain_of_moves_is_followed(begin, quick_box, project):
    begin({A: python_tests("bind", "close", "listen")})
    project.commit({A: None, B: python_tests("bind", "close", "listen")})
    project.commit({B: None, C: python_tests("bind", "close", "listen", "accept")})
    scanned(quick_box, project)
    assert entries(quick_box)[f"{C}::test_bind"].former_names == (f"{A}::test_bind", f"{B}::test_bind")
    assert [entry.name for entry in under(quick_box, A)] == [C]
    assert removed(quick_box) == {}


def test_a_test_that_moved_and_was_then_deleted_keeps_its_former_name(begin, quick_box, project):
    begin({A: python_tests("bind")})
    project.commit({A: None, B: python_tests("bind")})
    commit = project.commit({B: None})
    scanned(quick_box, project)
    assert removed(quick_box) == {B: commit, f"{B}::test_bind": commit}
    assert renamed(quick_box) == {A: B, f"{A}::test_bind": f"{B}::test_bind"}


def test_a_class_that_is_renamed_with_its_file_into_another_package(begin, quick_box, project):
    begin({f"{JAVA}/a/OldTest.java": java_tests("a", "OldTest", "binds", "closes")})
    project.commit(
        {
            f"{JAVA}/a/OldTest.java": None,
            f"{JAVA}/b/NewTest.java": java_tests("b", "NewTest", "binds", "closes"),
        }
    )
    scanned(quick_box, project)
    assert renamed(quick_box) == {
        f"{JAVA}/a/OldTest.java": f"{JAVA}/b/NewTest.java",
        "a.OldTest": "b.NewTest",
        "a.OldTest.binds": "b.NewTest.binds",
        "a.OldTest.closes": "b.NewTest.closes",
    }
    assert removed(quick_box) == {}


def test_a_former_name_that_another_test_has_taken_is_no_alias(begin, quick_box, project):
    begin({A: python_tests("bind", "close")})
    project.commit({A: None, B: python_tests("bind", "close")})
    project.commit({A: function("bind", like="other")})
    scanned(quick_box, project)
    assert renamed(quick_box) == {f"{A}::test_close": f"{B}::test_close"}


def test_tests_keep_their_history_when_their_file_is_split(begin, quick_box, project):
    begin({A: python_tests("a1", "a2", "a3", "a4", "a5"), B: python_tests("b1", "b2", "b3")})
    commit = project.commit(
        {A: None, B: python_tests("b1", "b2", "b3", "a1"), C: python_tests("a2", "c1", "c2")}
    )
    scanned(quick_box, project)
    assert renamed(quick_box) == {f"{A}::test_a1": f"{B}::test_a1", f"{A}::test_a2": f"{C}::test_a2"}
    assert removed(quick_box) == dict.fromkeys([A, *(f"{A}::test_a{n}" for n in (3, 4, 5))], commit)


@pytest.mark.parametrize(("name", "has_moved"), [("bind", False), ("binds_to_a_free_port", True)])
def test_a_test_that_is_edited_as_it_moves_is_known_by_a_long_title(quick_box, project, name, has_moved):
    project.commit({A: python_tests(name, "close")})
    scanned(quick_box, project)
    project.commit({A: python_tests("close"), B: function(name, like="other")})
    scanned(quick_box, project)
    assert list(renamed(quick_box) if has_moved else removed(quick_box)) == [f"{A}::test_{name}"]
    assert (removed(quick_box) if has_moved else renamed(quick_box)) == {}


def test_a_removed_test_may_return_in_another_file(quick_box, project):
    first, second = (f"{module}/{JAVA}/a/FooTest.java" for module in ("core", "net"))
    project.commit({first: java_tests("a", "FooTest", "binds")})
    project.commit({first: None})
    scanned(quick_box, project)
    project.commit({second: java_tests("a", "FooTest", "binds")})
    scanned(quick_box, project)
    assert [(entry.file, entry.removed_at) for entry in under(quick_box, "binds")] == [(second, None)]


def test_a_test_that_is_dropped_in_a_move_or_beside_a_namesake_is_dated_too(quick_box, project):
    classes = [f"class Test{name}:\n    def test_open(self): ...\n" for name in ("Tcp", "Udp")]
    project.commit({A: python_tests("bind", "close", "listen"), C: "".join(classes)})
    scanned(quick_box, project)
    commit = project.commit({A: None, B: python_tests("close", "listen"), C: classes[0]})
    project.commit({B: python_tests("close", "listen", "accept"), C: classes[0] + "# Later\n"})
    scanned(quick_box, project)
    lost = [f"{A}::test_bind", f"{C}::TestUdp", f"{C}::TestUdp::test_open"]
    assert removed(quick_box) == dict.fromkeys(lost, commit)


def test_a_namesake_in_another_package_is_not_the_deleted_test(begin, quick_box, project):
    begin({f"{JAVA}/{p}/FooTest.java": java_tests(p, "FooTest", "binds") for p in "ab"})
    project.commit({f"{JAVA}/a/FooTest.java": None})
    scanned(quick_box, project)
    assert renamed(quick_box) == {}
    assert "a.FooTest.binds" in removed(quick_box)


def test_a_move_on_a_merged_branch_is_followed(begin, quick_box, project):
    begin({A: python_tests("bind")})
    project.git("checkout", "-b", "feature")
    project.commit({A: None, B: python_tests("bind")})
    project.git("checkout", "main")
    project.commit({"README": "Meanwhile"})
    project.git("merge", "--no-ff", "feature", "-m", "Merge")
    scanned(quick_box, project)
    assert renamed(quick_box)[A] == B


def test_a_test_that_left_its_file_is_dated_by_the_commit_that_took_it(box, project):
    project.commit({A: python_tests("bind", "bind_twice")})
    scanned(box, project)
    project.commit({A: python_tests("bind", "bind_twice", "close")})
    commit = project.commit({A: "# def test_bind(): ...\n" + python_tests("bind_twice", "close")})
    project.commit({A: python_tests("bind_twice", "close", "listen")})
    outcome = scanned(box, project)
    assert removed(box) == {f"{A}::test_bind": commit}
    assert (outcome.added, outcome.removed, outcome.renamed) == (2, 1, 0)


@pytest.mark.parametrize(
    ("before", "after", "is_renamed"),
    [
        (function("old"), function("new", like="old"), True),
        (function("old"), function("new"), False),
        (function("old"), function("new", like="old") + function("twin", like="old"), False),
        ("def test_old():\n    assert run()\n", "def test_new():\n    assert run()\n", False),
        (
            *(
                f'def test_{n}():\n    assert formatted_nicely_and_checked_twice("""\n{n}""")\n'
                for n in ("old", "new")
            ),
            False,
        ),
    ],
)
def test_a_function_is_renamed_in_place_only_beyond_doubt(quick_box, project, before, after, is_renamed):
    project.commit({A: before})
    scanned(quick_box, project)
    project.commit({A: after})
    scanned(quick_box, project)
    assert renamed(quick_box) == ({f"{A}::test_old": f"{A}::test_new"} if is_renamed else {})
    assert list(removed(quick_box)) == ([] if is_renamed else [f"{A}::test_old"])


def test_a_test_that_is_now_generated_or_inherited_is_not_removed(quick_box, project):
    foo = f"{JAVA}/a/FooTest.java"
    project.commit({"a.test.js": "it('binds', () => {})\n", foo: java_tests("a", "FooTest", "closes")})
    scanned(quick_box, project)
    project.commit(
        {
            "a.test.js": "for (const name of ['binds']) {\n  it(name, () => {})\n}\n",
            foo: "package a;\nclass FooTest extends Checks {}\n",
            f"{JAVA}/a/Checks.java": java_tests("a", "Checks", "closes").replace("class", "abstract class"),
        }
    )
    scanned(quick_box, project)
    assert {"a.test.js › binds", "a.FooTest.closes"} <= set(live(quick_box))
    assert removed(quick_box) == {}


@pytest.mark.parametrize("content", [b"\0\1\2" * 100, b"#" * 2000], ids=["binary", "too large"])
def test_a_file_that_cannot_be_read_loses_nothing(quick_box, project, monkeypatch, content):
    monkeypatch.setattr(scan, "MAX_BYTES", 1000)
    project.commit({A: python_tests("bind")})
    scanned(quick_box, project)
    project.commit({A: content})
    assert scanned(quick_box, project).unread == [A]
    assert live(quick_box) == [A, f"{A}::test_bind"]


def test_the_default_branch_counts_wherever_the_clone_stands(quick_box, project):
    project.commit({A: python_tests("bind")})
    scanned(quick_box, project)
    clone = project.clone("clone")
    clone.git("checkout", "-b", "feature")
    clone.commit({A: None, B: python_tests("draft")})
    project.commit({C: python_tests("fetched")})
    clone.git("fetch")
    assert "Read main" in scanned(quick_box, clone).notes[0]
    assert live(quick_box) == [A, f"{A}::test_bind", C, f"{C}::test_fetched"]


@pytest.mark.parametrize("options", [[], ["--depth=1"], ["--bare"]])
def test_an_older_clone_changes_nothing_even_within_one_second(quick_box, project, options):
    project.at = "2021-01-01T00:00:00Z"
    project.commit({A: python_tests("bind")})
    old = project.clone("old", *options)
    project.commit({A: None})
    project.commit({B: python_tests("close")})
    scanned(quick_box, project)
    before = entries(quick_box)
    outcome = scanned(quick_box, old)
    assert not outcome.is_stored
    assert "is older than the last scan" in outcome.notes[-1]
    assert entries(quick_box) == before


def test_a_stale_clone_with_a_later_commit_of_its_own_removes_nothing(quick_box, project):
    project.commit({A: python_tests("bind")})
    stale = project.clone("stale")
    project.commit({A: python_tests("bind", "close"), B: python_tests("listen")})
    scanned(quick_box, project)
    stale.commit({"README": "Later"})
    scanned(quick_box, stale)
    assert removed(quick_box) == {}


def test_a_clone_of_only_another_branch_removes_nothing_and_leaves_nothing_removed(quick_box, project):
    project.commit({A: python_tests("bind")})
    project.git("checkout", "-b", "feature")
    project.commit({A: None, B: python_tests("draft")})
    project.git("checkout", "main")
    feature = project.clone("feature", "--single-branch", "--branch=feature")
    scanned(quick_box, feature)
    assert live(quick_box) == [B, f"{B}::test_draft"]
    scanned(quick_box, project)
    assert not scanned(quick_box, feature).is_stored
    assert (live(quick_box), removed(quick_box)) == ([A, f"{A}::test_bind"], {})


def test_shallow_clones_show_removals_and_plain_moves_but_no_commit(quick_box, project):
    project.commit({A: python_tests("bind"), B: python_tests("close", "shut"), "old/x.test.js": "one()"})
    scanned(quick_box, project.clone("first", "--depth=1"))
    project.commit({A: None, B: None, C: python_tests("close", "shut") + "# Moved\n"})
    project.commit({"old/x.test.js": None, "new/x.test.js": "two()"})
    scanned(quick_box, project.clone("second", "--depth=1"))
    # Nothing shows whether x.test.js moved, so nothing is said of it.
    assert removed(quick_box) == {A: None, f"{A}::test_bind": None}
    assert set(renamed(quick_box)) == {B, f"{B}::test_close", f"{B}::test_shut"}


def test_a_full_clone_adds_the_history_that_a_shallow_one_hid(quick_box, project):
    project.commit({A: python_tests("bind")})
    commit = project.commit({A: None})
    scanned(quick_box, project.clone("shallow", "--depth=1"))
    assert entries(quick_box) == {}
    scanned(quick_box, project)
    assert removed(quick_box)[A] == commit


def test_a_partial_clone_calls_no_file_removed_that_may_have_moved(quick_box, project):
    project.git("config", "uploadpack.allowFilter", "true")
    project.commit({A: python_tests("bind", "close"), "tests/test_gone.py": python_tests("gone")})
    project.commit({A: None, B: python_tests("bind", "close") + "# Moved\n"})
    project.commit({B: None, C: python_tests("bind", "close") + "# Moved\n"})
    commit = project.commit({"tests/test_gone.py": None})
    partial = project.clone("partial", "--filter=blob:none")
    packs = sorted(partial.folder.glob(".git/objects/pack/*"))
    scanned(quick_box, partial)
    assert removed(quick_box) == {"tests/test_gone.py": commit}
    assert renamed(quick_box)[B] == C
    assert sorted(partial.folder.glob(".git/objects/pack/*")) == packs


def test_history_is_bounded(quick_box, project, monkeypatch):
    monkeypatch.setattr(history, "MAX_COMMITS", 1)
    project.commit({A: python_tests("bind"), B: python_tests("close")})
    project.commit({A: None})
    project.commit({B: None})
    assert "Only part of the history" in scanned(quick_box, project).notes[0]
    assert list(removed(quick_box)) == [B, f"{B}::test_close"]


def test_a_clone_of_another_project_is_refused_unless_scanned_afresh(quick_box, project, tmp_path):
    project.commit({f"tests/test_{n}.py": python_tests("bind") for n in range(10)})
    scanned(quick_box, project)
    other = Project(tmp_path / "other")
    other.commit({A: python_tests("bind")})
    with pytest.raises(scan.AnotherProject, match="0 of the 10 test files"):
        scanned(quick_box, other)
    assert removed(quick_box) == {}
    scanned(quick_box, other, afresh=True)
    assert list(entries(quick_box)) == [A, f"{A}::test_bind"]
