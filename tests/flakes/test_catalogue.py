"""What counts as a test is learned from the project, in whichever order the sources arrive."""

import random

import pytest

from app.clones import update as clone_update
from app.clones.rules.entries import Entry
from app.events import CommentRemoved, Deleted, Trust
from app.evidence.diagnosis import diagnose
from app.flakes import catalogue, ci_results, coverage, flake_corrections
from app.flakes import queries as flakes
from app.flakes import update as flake_update
from app.flakes.rules.runs import Run
from app.operations.doctor import checkup
from app.pipeline import backlog
from app.store import register_stamps
from app.store.tables.decisions import corrections
from tests.clones.clones import Project, python_tests, scanned
from tests.examples import DAY, MAINTAINER, NAME, REPO, at, closed, comment, merged, opened, pull
from tests.flakes.example_runs import configure, declare, links, only, ran, register, report, repository, view
from tests.harness import Box

SCRIPT = "test/functional/fee_filter.py"
SPEC = "e2e/login.spec.ts"
DRAFT = f"{SPEC} › form › keeps the draft"
TRACE = f"""```
Traceback (most recent call last):
  File "/ci/test/functional/test_framework/test_framework.py", line 1, in main
  File "/ci/{SCRIPT}", line 2, in run_test
  File "/ci/test/functional/test_framework/test_node.py", line 3, in wait
AssertionError: the fee is wrong
```"""
VAGUE = opened(1, 0, "fee_filter hangs")


def file(path, **fields):
    return Entry(path, path, fields.pop("is_test", True), **fields)


def within(name, path, **fields):
    return Entry(name, path, True, name.rpartition(" › ")[2], **fields)


def scan(box, project):
    scanned(box, project)
    backlog.catch_up(box.context)


def history(box, name):
    return view(box, flakes.history, name, box.context.now())


def test_a_name_that_only_a_report_has_is_a_guess(quick_box):
    quick_box.take(opened(1, 0, "Intermittent failure in fee_filter.py --legacy"))
    entry = only(quick_box)
    assert (entry["test"], entry["guess"], entry["sources"]) == ("fee_filter.py", True, [])
    quick_box.take(pull(2, 5, "Disable fee_filter.py"), merged(2, 9))
    assert only(quick_box)["status"] == "disabled"


def test_pasted_output_resolves_an_earlier_mention_until_it_is_deleted(box):
    box.take(VAGUE)
    assert register(box) == {}
    box.take(pull(5, 1), pasted := comment(5, 2, TRACE))
    entry = only(box)
    assert (entry["test"], entry["file"], entry["issues"]) == (SCRIPT, SCRIPT, [1])
    assert (entry["guess"], entry["sources"]) == (False, ["pasted"])
    box.take(CommentRemoved(repo=REPO, number=5, source="webhook", comment_id=pasted.comment_id, at=at(9)))
    assert register(box) == {}


def test_polled_mail_teaches_nothing(quick_box):
    quick_box.take(VAGUE, pull(5, 1))
    quick_box.take(comment(5, 2, TRACE, trust=Trust.POLLED))
    entry = only(quick_box)
    assert (entry["issues"], entry["sources"]) == ([], [])


def test_a_pass_in_ci_resolves_an_earlier_mention(box):
    box.take(opened(1, 0, "CI is red", "```\n>>> spinsUp ... [ KO ]\nValueError: no gear\n```"))
    assert register(box) == {}
    ci_results.record_run(box.context, repository(box), [report(spinsUp=None)], Run("c0ffee1", at=at(5)))
    backlog.catch_up(box.context)
    entry = only(box)
    assert (entry["test"], entry["issues"], entry["sources"]) == (
        "org.example.WidgetTest.spinsUp",
        [1],
        ["ci"],
    )
    assert [each["signature"] for each in entry["signatures"]] == ["ValueError: no gear"]


def test_the_configuration_names_tests_and_what_is_none(quick_box):
    quick_box.take(opened(1, 0, "checks/fees.hurl hangs"), opened(2, 1, "test_bench_rig is flaky"))
    assert list(register(quick_box)) == ["test_bench_rig"]
    configure(quick_box, patterns=["checks/*.hurl"], ignore=["test_bench_*"])
    assert (only(quick_box)["test"], only(quick_box)["sources"]) == ("checks/fees.hurl", ["configuration"])


@pytest.mark.parametrize("taught", ["trace", "files"])
def test_a_helper_is_no_test(quick_box, taught):
    quick_box.take(opened(1, 0, "test_node fails on Windows"))
    assert list(register(quick_box)) == ["test_node"]
    if taught == "trace":
        quick_box.take(opened(2, 1, "A question", TRACE))
    else:
        declare(quick_box, file("test/functional/test_framework/test_node.py", is_test=False))
    assert not [name for name in register(quick_box) if "test_node" in name]


def test_the_program_that_holds_all_tests_is_none(quick_box):
    quick_box.take(opened(1, 0, "test_widgets fails"), opened(2, 1, "test_widgets.py fails"))
    assert only(quick_box)["issues"] == [2]


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("keeps the draft is flaky", ""),
        ("Flaky test: form keeps the draft", ""),
        ('"keeps the draft" fails on Firefox', ""),
        ("login.spec.ts > keeps the draft is flaky", ""),
        ("login.spec.ts: keeps the draft times out", ""),
        ("CI is red", "```\n[KO] form / keeps the draft (3 s)\n[OK] form / clears the draft\n```"),
    ],
)
def test_a_title_is_reached_however_it_is_written(quick_box, title, body):
    quick_box.take(opened(1, 0, title, body))
    declare(quick_box, file(SPEC), within(DRAFT, SPEC), within(f"{SPEC} › form › clears the draft", SPEC))
    entry = only(quick_box)
    assert (entry["test"], entry["issues"], entry["file"], entry["guess"]) == (DRAFT, [1], SPEC, False)
    assert history(quick_box, "keeps the draft")["test"] == DRAFT


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("parse_header fails on empty input", ""),
        ("Log in is red", "```\n[OK] form / keeps the draft\n0 failed: keeps the draft\n```"),
        ("It crashes", "```\nwarning: parse_header failed, going on\n```"),
        ("The build fails", "```\ne2e/login.spec.ts:3:1 - error TS2304: failed to find a name\n```"),
    ],
)
def test_a_known_name_alone_reports_nothing(quick_box, title, body):
    declare(quick_box, file(SPEC), within(DRAFT, SPEC), within("http::tests::parse_header", "src/http.rs"))
    quick_box.take(opened(1, 0, title, body))
    assert register(quick_box) == {}


def test_a_job_of_an_unknown_runner_names_known_tests(quick_box):
    declare(quick_box, file(SCRIPT), file("test/functional/fee_bump.py"))
    log = "fee_bump ..... good\nfee_filter ... BAD\nOSError: the port is taken\n"
    log += "##[error]Process completed with exit code 1."
    found = catalogue.completed(quick_box.store, repository(quick_box), diagnose(log), log)
    assert [(f.name.key, f.signature) for f in found.failures] == [
        ("fee_filter", "OSError: the port is taken")
    ]


def test_two_declared_tests_stay_two_though_one_name_ends_the_other(quick_box):
    short, long = "tests/test_a.py::test_spin", "web/tests/test_a.py::test_spin"
    declare(quick_box, within(short, "tests/test_a.py"), within(long, "web/tests/test_a.py"))
    quick_box.take(
        *(opened(n, n, f"{name} is flaky") for n, name in enumerate((short, long, "test_spin"), 1))
    )
    found = {name: (entry["issues"], entry["ambiguous"]) for name, entry in register(quick_box).items()}
    assert found == {short: ([1], False), long: ([2], False), "test_spin": ([3], True)}
    assert not register(quick_box)["test_spin"]["guess"]


def test_a_test_that_left_is_removed_and_not_fixed(box, tmp_path):
    project = Project(tmp_path / "clone")
    project.commit({"tests/test_a.py": python_tests("spin", "stop")})
    box.take(
        opened(1, 0, "test_spin is flaky"), pull(2, 5, "Drop it", "Fixes #1"), merged(2, 9), closed(1, 9)
    )
    scan(box, project)
    assert (only(box)["status"], only(box)["sources"]) == ("fixed", ["clone"])
    project.at = at(9)
    commit = project.commit({"tests/test_a.py": python_tests("stop")})
    scan(box, project)
    entry = only(box)
    assert (entry["status"], entry["since"], entry["removed_in"]) == ("removed", at(9), commit)
    assert only(box, at(4))["status"] == "active"


def test_a_removed_name_that_ci_still_runs_is_not_removed(quick_box):
    quick_box.take(opened(1, 0, "WidgetTest.testSpin is flaky"))
    declare(quick_box, within("org.example.WidgetTest.testSpin", "WidgetTest.java", removed_at=at(5)))
    assert only(quick_box)["status"] == "removed"
    ran(quick_box, "c0ffee1", 3 * DAY)
    assert only(quick_box)["status"] == "active"


def test_a_moved_test_keeps_its_history_and_its_decisions(box, tmp_path):
    old, new = "test/functional/fee_filter.py", "test/functional/p2p_fees.py"
    source = "class FeeTest(Framework):\n    def run_test(self):\n        pass\n\n"
    source += "if __name__ == '__main__':\n    FeeTest().main()\n"
    project = Project(tmp_path / "clone")
    project.commit({old: source})
    project.commit({old: None, new: source})
    box.take(opened(1, 0, f"{old} is flaky"), opened(2, 5, f"{new} is flaky"))
    flake_corrections.snooze(box.context, repository(box), old, "2040-01-01", MAINTAINER)
    scan(box, project)
    entry = only(box, shelf="snoozed")
    assert (entry["test"], entry["aliases"], entry["issues"]) == (new, [old], [1, 2])
    assert history(box, "fee_filter.py")["issues"] == history(box, new)["issues"] == [1, 2]
    assert ("same-test", 1, False) in links(box, 2)


def test_with_only_a_tree_a_test_follows_its_file(quick_box):
    quick_box.take(
        *(opened(n, n, f"tests/test_{own}.py::test_spin is flaky") for n, own in enumerate("abc", 1))
    )
    moved = file("tests/test_b.py", source="tree", former_names=("tests/test_a.py",))
    declare(quick_box, moved, file("tests/test_c.py", source="tree", removed_at=at(9)))
    found = {name: (entry["issues"], entry["status"]) for name, entry in register(quick_box).items()}
    assert found == {
        "tests/test_b.py::test_spin": ([1, 2], "active"),
        "tests/test_c.py::test_spin": ([3], "removed"),
    }


def decided_with_shorter_names(box, kind, subject, value=True):
    """A decision as the upgrade leaves one of 0.1.0."""
    home, row = repository(box), {"kind": f"{kind}-test", "subject": subject, "value": value}
    with box.store.write() as connection:
        signed = {"actor": MAINTAINER, "at": at(3), "on_shorter_names": True}
        connection.execute(corrections.insert().values(repository_id=home.id, **row, **signed))
        register_stamps.restamp(connection, home.id)


ELASTIC = "```\norg.ex.RestIT > test {p0=maps/zoom} FAILED\n```"


@pytest.mark.parametrize(
    ("title", "body", "earlier", "now"),
    [
        (f"Flaky test: {DRAFT}", "", "form › keeps the draft", DRAFT),
        ('FeeSuite "charges once" is flaky', "", "FeeSuite", "FeeSuite › charges once"),
        ("CI is red", 'FeeSuite "charges once" is flaky', "FeeSuite", "FeeSuite › charges once"),
        ("maps.ProjectionIT: wrapsAround failed", "", "maps.ProjectionIT", "maps.ProjectionIT.wrapsAround"),
        ("RestIT test {p0=maps/zoom} failing", "", "RestIT", "RestIT › maps/zoom"),
        ("RestIT test {p0=maps/zoom} failing", ELASTIC, "org.ex.RestIT.test", "org.ex.RestIT › maps/zoom"),
        ("stalls.main_test: test_index failed", "", "test_index", "stalls.main_test.test_index"),
    ],
)
@pytest.mark.parametrize("kind", ["dismiss", "merge"])
def test_a_decision_on_a_shorter_name_holds(quick_box, title, body, earlier, now, kind):
    quick_box.take(opened(1, 0, title, body), opened(2, 1, "OtherTest.testOne is flaky"))
    assert history(quick_box, earlier)["test"] == now
    assert earlier in history(quick_box, now)["aliases"]
    if kind == "dismiss":
        decided_with_shorter_names(quick_box, kind, earlier)
        assert list(register(quick_box, shelf="dismissed")) == [now]
        assert history(quick_box, now)["dismissed"]
    else:
        decided_with_shorter_names(quick_box, kind, earlier, "OtherTest.testOne")
        assert only(quick_box)["issues"] == history(quick_box, "OtherTest.testOne")["issues"] == [1, 2]


@pytest.mark.parametrize("kind", ["dismiss", "merge"])
def test_it_holds_for_every_test_that_the_name_stood_for(quick_box, kind):
    titles = (
        'FeeSuite "charges once" fails',
        'FeeSuite "rounds up" fails',
        "FeeSuite fails",
        "NewTest.testFee fails",
    )
    quick_box.take(*(opened(n, n, title) for n, title in enumerate(titles, 1)))
    decided_with_shorter_names(quick_box, kind, "FeeSuite", True if kind == "dismiss" else "NewTest.testFee")
    entry = only(quick_box)
    assert (entry["test"], entry["issues"]) == ("NewTest.testFee", [4] if kind == "dismiss" else [1, 2, 3, 4])


def test_a_dismissed_short_name_takes_no_test_along_when_its_issue_goes(quick_box):
    full = ["tests/test_a.py::test_basic", "tests/test_b.py::test_basic"]
    quick_box.take(*(opened(n, n, f"{name} is flaky") for n, name in enumerate([*full, "test_basic"], 1)))
    flake_corrections.dismiss(quick_box.context, repository(quick_box), "test_basic", MAINTAINER)
    quick_box.take(Deleted(repo=REPO, number=3, source="webhook", at=at(9)))
    assert sorted(register(quick_box)) == full


def test_files_that_differ_only_in_their_extension_are_two_tests(quick_box):
    both = ["test/test-esm.js", "test/test-esm.mjs"]
    declare(quick_box, *map(file, both), file("test/test-repl.js"))
    quick_box.take(*(opened(n, n, f"{name} is flaky") for n, name in enumerate([*both, "test-repl"], 1)))
    flake_corrections.dismiss(quick_box.context, repository(quick_box), both[0], MAINTAINER)
    assert {name: each["issues"] for name, each in register(quick_box).items()} == {
        both[1]: [2],
        "test/test-repl.js": [3],
    }


def test_a_path_with_other_folders_is_another_file_unless_they_are_a_builds(quick_box):
    declare(quick_box, file(SCRIPT))
    quick_box.take(opened(1, 0, f"ci/build/x86/{SCRIPT} is flaky"), opened(2, 1, f"gui/{SCRIPT} is flaky"))
    assert {name: each["issues"] for name, each in register(quick_box).items()} == {
        SCRIPT: [1],
        f"gui/{SCRIPT}": [2],
    }


def test_a_file_holds_no_test_of_a_file_in_other_folders(quick_box):
    declare(quick_box, file("tests/test_a.py", removed_at=at(9)))
    quick_box.take(opened(1, 0, "plugin/tests/test_a.py::test_spin is flaky"))
    assert (only(quick_box)["status"], only(quick_box)["file"]) == ("active", "plugin/tests/test_a.py")


def test_a_target_and_its_file_are_one(quick_box):
    declare(quick_box, within("//net:socket_test", "net/BUILD"), file("net/socket_test.cc"))
    quick_box.take(opened(1, 0, "//net:socket_test is flaky"), opened(2, 1, "socket_test is flaky"))
    assert (only(quick_box)["issues"], only(quick_box)["ambiguous"]) == ([1, 2], False)


def test_a_titles_prefix_is_a_package_if_the_catalogue_has_it(quick_box):
    declare(
        quick_box, *(within(f"example.org/{each}.TestTrim", f"{each}/a_test.go") for each in ("oil", "wick"))
    )
    quick_box.take(opened(1, 0, "wick: TestTrim is flaky"), opened(2, 1, "storage: TestTrim is flaky"))
    found = {name: each["issues"] for name, each in register(quick_box).items()}
    assert found == {"example.org/wick.TestTrim": [1], "TestTrim": [2]}


def test_a_name_that_two_files_declare_has_no_file(quick_box):
    declare(quick_box, within("Util.Basic", "a_test.cc"), within("Util.Basic", "b_test.cc"))
    quick_box.take(opened(1, 0, "Flaky test: Util.Basic"))
    assert (only(quick_box)["file"], only(quick_box)["guess"]) == (None, False)


def test_a_quarantine_list_spares_a_declared_test_with_a_longer_name(quick_box):
    declare(
        quick_box,
        *(within(f"tests/test_a.py::{name}", "tests/test_a.py") for name in ("test_norm", "test_norm_large")),
    )
    quick_box.take(opened(1, 0, "test_norm is flaky"))
    written = view(quick_box, flakes.quarantine_list, quick_box.context.now(), "pytest")
    assert written.text == ""
    assert "test_norm_large" in written.left_out[0][1]


def test_a_decision_on_a_class_that_is_an_entry_leaves_its_tests(quick_box):
    quick_box.take(opened(1, 0, "FeeSuite is flaky"), opened(2, 1, 'FeeSuite "charges once" is flaky'))
    flake_corrections.dismiss(quick_box.context, repository(quick_box), "FeeSuite", MAINTAINER)
    assert list(register(quick_box)) == ["FeeSuite › charges once"]


def test_a_catalogue_that_grows_while_a_thread_is_read_is_not_missed(quick_box, monkeypatch):
    take, home = flake_update.take, repository(quick_box)

    def take_and_be_overtaken(*arguments):
        monkeypatch.undo()
        taken = take(*arguments)
        with quick_box.store.write() as connection:
            clone_update._Batch(home.id, {}, [file(SCRIPT)]).write(connection)
        return taken

    monkeypatch.setattr(flake_update, "take", take_and_be_overtaken)
    quick_box.take(VAGUE)
    assert only(quick_box)["issues"] == [1]


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_arrival_does_not_matter(quick_box, tmp_path, seed):
    events = [
        VAGUE,
        opened(2, 1, "test_node fails"),
        opened(3, 2, 'Flaky test: "keeps the draft"'),
        opened(4, 3, "Flaky test: fee_bump.py"),
        *(pull(5, 4), comment(5, 5, TRACE), comment(5, 6, "fee_bump failed here too")),
        comment(5, 7, f"```\n FAIL  {DRAFT.replace('›', '>')}\nError: gone\n```"),
    ]
    quick_box.take(*events)
    assert {name: entry["issues"] for name, entry in register(quick_box).items()} == {
        SCRIPT: [1],
        DRAFT: [3],
        "fee_bump.py": [4],
    }
    other = Box(f"sqlite:///{tmp_path}/other.db")
    for event in random.Random(seed).sample(events, len(events)):
        other.take(event)
    assert register(other) == register(quick_box)
    other.store.close()


def test_many_issues_without_a_known_test_are_pointed_out(quick_box):
    def gap():
        with quick_box.store.read() as connection:
            return coverage.gap(connection, repository(quick_box), quick_box.context.now())

    quick_box.take(*(opened(n, n, f"Flaky test: the toast {n} is flaky on CI") for n in range(1, 5)))
    assert gap() is None
    quick_box.take(opened(5, 5, "Flaky test: fee_filter.py fails intermittently"))
    assert gap().reason == "5 of 5 flaky issues name no known test; for 1 of them the register has a guess."
    assert f"triagebox scan CLONE --repo {NAME}" in gap().remedy
    [finding] = [each for each in checkup.of_store(quick_box.context) if each.check == "tests"]
    assert (finding.status, finding.mend) == ("warning", gap().remedy)
    declare(quick_box, file(SCRIPT))
    assert gap() is None
