"""Credentials in what CI sends reach neither the store nor a reader."""

import json

import pytest

from tests import examples
from tests.digest import project
from tests.fake_github.driving import installed
from tests.flakes.example_runs import flaked, only
from tests.harness import Box, json_lines, run
from tests.redaction.examples import GITHUB, PLACES, RANDOM, TOKENS, WORD, report
from tests.visitors import PUBLIC, Site

FAILURE = f"LoginError: the shop refused password={WORD} token {GITHUB}"
SIGNATURE = "LoginError: the shop refused password=<redacted> token <redacted>"


def analyze(content):
    [found] = json_lines(run("analyze", "-", "--json", input=content))
    return found


def holds_a_secret(text):
    return WORD in text or RANDOM[:8] in text or RANDOM[-8:] in text


def test_an_import_stores_no_credential(box, tmp_path):
    flags = ["--repo", examples.NAME, "--commit", "abc1234", "--job", f"linux token={WORD}"]
    flags += ["--branch", f"try-{GITHUB}", "--url", f"https://ci.example.org/7?token={WORD}&tab=log"]
    env = {"TRIAGEBOX_DATABASE_URL": box.url}
    for attempt, message in enumerate([FAILURE, None], 1):
        (tmp_path / "r.xml").write_bytes(report(message, f"logs in with password={WORD}"))
        assert run("import", tmp_path / "r.xml", *flags, "--attempt", attempt, env=env).exit_code == 0
    assert box.tables_that_hold(WORD) | box.tables_that_hold(RANDOM) == set()
    [entry] = json_lines(run("flakes", "--json", env=env))
    assert (entry["runs"], entry["flake_rate"]) == (2, 0.5)
    [history] = json_lines(run("flakes", "--test", entry["test"], "--json", env=env))
    assert [found["signature"] for found in history["signatures"]] == [SIGNATURE]
    assert history["flake_details"][0]["url"] == "https://ci.example.org/7?tab=log"


def test_a_stranger_reads_no_credential_of_an_upload(github, quick_hub):
    site = Site(github, quick_hub)
    site.open_to_everyone()
    fields = {"commit": "abc1234", "url": f"https://ci.example.org/7#access_token={WORD}"}
    for attempt, content in enumerate((report(FAILURE), report()), 1):
        fields["attempt"] = attempt
        answer = site.script().post(f"/api/v1/repos/{PUBLIC}/test-runs", params=fields, content=content)
        assert answer.status_code == 201
    name = "the shop › refuses a stranger"
    page = site.stranger().get(f"/repos/{PUBLIC}/test", params={"name": name}).text
    history = site.stranger().get(f"/api/v1/repos/{PUBLIC}/flakes/history", params={"test": name}).text
    assert not holds_a_secret(page + history)
    assert "password=&lt;redacted&gt; token" in page and SIGNATURE in history


def test_a_workflows_logs_and_artifacts_leave_no_credential(github, hub):
    job, log = f"test (token={WORD})", f"FAILED tests/test_a.py::test_b[{GITHUB}] - {FAILURE}"
    artifacts = {
        f"junit token={WORD}": {"a.xml": report(FAILURE).decode()},
        f"junit {GITHUB}": {"b.xml": "<testsuite>"},
    }
    github.finish_run(github.start_run(installed(github, hub)), {job: log}, [], artifacts)
    hub.work()
    assert hub.tables_that_hold(WORD) | hub.tables_that_hold(RANDOM) == set()
    assert hub.tables_that_hold(SIGNATURE) == {"ci_failures"}


def test_failures_that_differ_by_their_secret_are_one_error_in_ci_and_in_an_issue(quick_box):
    pasted = f"```\nFAILED tests/test_a.py::test_b - {FAILURE.replace(WORD, 'letmein')}\n```"
    quick_box.take(examples.opened(1, project.day(1), "Flaky test: test_b", pasted))
    assert quick_box.tables_that_hold(SIGNATURE) == {"thread_evidence", "test_notes"}
    assert quick_box.show(f"{examples.NAME}#1")["body"] == pasted
    mail = project.preview(quick_box)
    assert "password=" in mail.text and "letmein" not in mail.text + mail.html
    with Box(None, quick_box.clock) as other:
        flaked(other, "a", 1, FAILURE)
        flaked(other, "b", 9, FAILURE.replace(WORD, "123").replace(GITHUB, TOKENS[2]))
        assert [(each["signature"], each["count"]) for each in only(other)["signatures"]] == [(SIGNATURE, 2)]


def test_tests_that_differ_by_their_secret_stay_two(tmp_path):
    for message, password in ((FAILURE, WORD), (None, "letmein")):
        (tmp_path / "r.xml").write_bytes(report(message, f"logs in with password={password}"))
        run("import", tmp_path / "r.xml", "--repo", examples.NAME, "--commit", "abc1234")
    assert run("flakes", "--json").stdout == ""
    with Box(None) as box:
        assert box.tables_that_hold(WORD) | box.tables_that_hold("letmein") == set()


def test_analyze_gives_no_credential_in_any_notation():
    messages = [*(place.format(WORD) for place in PLACES), *TOKENS]
    signatures = [analyze(report(f"the shop refused {message}"))["signature"] for message in messages]
    assert all(found.startswith("the shop refused ") for found in signatures)
    assert [found for found in signatures if holds_a_secret(found)] == []
    assert set(signatures[len(PLACES) :]) == {"the shop refused <redacted>"}


def test_analyze_prints_no_credential_of_a_log():
    log = (
        f"\x1b[0m+ deploy --token {WORD}\n9.50s call     tests/test_a.py::test_b[{GITHUB}]\n"
        f"FAILED tests/test_a.py::test_b[{GITHUB}] - {FAILURE}\n"
    )
    shown, found = run("analyze", "-", input=log).stdout, analyze(log)
    assert not holds_a_secret(shown + json.dumps(found))
    assert (found["signature"], len(found["timings"])) == (SIGNATURE, 1)
    assert "deploy --token <redacted>" in shown


@pytest.mark.parametrize("lead", ["word " * 37, f"https://ci/{'a' * 560} "], ids=["stored", "read"])
def test_a_token_is_not_cut_into_something_that_looks_harmless(lead):
    found = analyze(report(f"refused {lead}{TOKENS[-2]}"))["signature"]
    assert "dckr" not in found and found.startswith("refused")


def test_the_end_of_long_output_does_not_begin_inside_a_pair():
    end = f"{WORD} was refused\nthe shop is shut\n".ljust(8000, "\n")
    found = analyze(report("", inside=f"<system-out>password={end}</system-out>"))
    assert found["signature"] == "the shop is shut"
